import type { Fault, FaultRule, Simulator } from '#simulators';
import type { SettableClock } from './settable-clock.js';
import type { Storage } from './storage.js';
import type { World } from './world.js';

export interface Mishap {
  name: string;
  /** A rule on a simulator counts as often as it is hit, and anything else once. */
  strike: () => Fault | void | Promise<void>;
}

const LIMIT_SECONDS = 2;

const MISBEHAVIOURS: [string, FaultRule][] = [
  ['answers 5xx', { status: 502, times: 2 }],
  ['hangs', { hang: true }],
  ['applies a request and loses the reply', { loseReply: true }],
];

/** Each misbehaviour, on each kind of request. */
function misbehaviours(
  name: string,
  simulator: Simulator,
  requests: Pick<FaultRule, 'method' | 'path' | 'requestMatches'>[],
): Mishap[] {
  return MISBEHAVIOURS.flatMap(([what, rule]) =>
    requests.map((request) => ({
      name: `${name} ${what}`,
      strike: () => simulator.faults.add({ ...rule, ...request }),
    })),
  );
}

export function mishapsIn({ github, linear, hermes }: World, storage: Storage | undefined): Mishap[] {
  const resetInSeconds = LIMIT_SECONDS;
  const tooMany = { method: 'POST', path: '/v1/runs', status: 429, headers: { 'retry-after': '1' } };
  return [
    ...misbehaviours('GitHub', github, [
      { method: 'GET' },
      { method: 'POST', path: '/comments' },
      { method: 'POST', path: '/labels' },
      { method: 'DELETE' },
    ]),
    ...misbehaviours('Linear', linear, [{}, { requestMatches: /commentCreate/ }, { requestMatches: /mutation/ }]),
    ...misbehaviours('Hermes', hermes, [
      { method: 'POST', path: '/v1/runs' },
      { method: 'GET', path: /\/v1\/runs\/[^/]+$/ },
      { method: 'GET', path: '/events' },
    ]),
    { name: 'GitHub limits the rate', strike: () => github.exhaustQuota({ resetInSeconds }) },
    { name: 'Linear limits the rate', strike: () => linear.exhaustQuota({ resetInSeconds }) },
    { name: 'Hermes limits the rate', strike: () => hermes.faults.add(tooMany) },
    ...(storage ? [{ name: 'database connections are cut', strike: () => storage.cutConnections() }] : []),
    ...(storage?.redisUrl ? [{ name: "Redis loses the drill's keys", strike: () => storage.wipeQueues() }] : []),
  ];
}

const HOUR_MS = 3_600_000;

export function clockMishaps(clock: SettableClock): Mishap[] {
  return [
    { name: 'the clock is set back an hour', strike: () => clock.move(-HOUR_MS) },
    { name: 'the clock is set forward an hour', strike: () => clock.move(HOUR_MS) },
  ];
}
