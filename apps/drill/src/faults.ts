import type { Fault, FaultRule, Simulator } from '#simulators';
import type { SettableClock } from './settable-clock.js';
import type { Storage } from './storage.js';
import type { World } from './world.js';
import type { Installation } from './installation.js';

export interface DrillFault {
  name: string;
  /** A simulator's fault is counted each time that it is hit. Any other is counted once. */
  inject: () => Fault | void | Promise<void>;
}

export const LIMIT_SECONDS = 2;

type Requests = Pick<FaultRule, 'method' | 'path' | 'requestMatches'>[];

/** A read, a comment, a label that is added, and one that is removed. */
export const FORGE_REQUESTS: Requests = [
  { method: 'GET' },
  { method: 'POST', path: '/comments' },
  { method: 'POST', path: '/labels' },
  { method: 'DELETE' },
];

const REQUEST_FAULTS: [string, FaultRule][] = [
  ['answers 5xx', { status: 502, times: 2 }],
  ['hangs', { hang: true }],
  ['applies a request and loses the reply', { loseReply: true }],
];

/** Combines each fault with each kind of request. */
export function requestFaults(name: string, simulator: Simulator, requests: Requests): DrillFault[] {
  return REQUEST_FAULTS.flatMap(([what, rule]) =>
    requests.map((request) => ({
      name: `${name} ${what}`,
      inject: () => simulator.faults.add({ ...rule, ...request }),
    })),
  );
}

export function serviceFaults({ trackers, hermes }: World, storage: Storage | undefined): DrillFault[] {
  const tooMany = { method: 'POST', path: '/v1/runs', status: 429, headers: { 'retry-after': '1' } };
  return [
    ...trackers.flatMap(({ faults }) => faults),
    ...requestFaults('Hermes', hermes, [
      { method: 'POST', path: '/v1/runs' },
      { method: 'GET', path: /\/v1\/runs\/[^/]+$/ },
      { method: 'GET', path: '/events' },
    ]),
    { name: 'Hermes limits the rate', inject: () => hermes.faults.add(tooMany) },
    ...(storage ? [{ name: 'database connections are cut', inject: () => storage.cutConnections() }] : []),
    ...(storage?.redisUrl ? [{ name: "Redis loses the drill's keys", inject: () => storage.wipeQueues() }] : []),
  ];
}

const HOUR_MS = 3_600_000;

export function clockFaults(clock: SettableClock): DrillFault[] {
  return [
    { name: 'the clock is set back an hour', inject: () => clock.move(-HOUR_MS) },
    { name: 'the clock is set forward an hour', inject: () => clock.move(HOUR_MS) },
  ];
}

/** Waits for a condition, while the drill keeps delivering webhooks and restarting stopped processes. */
type Until = (condition: () => boolean | Promise<boolean>) => Promise<void>;

const SWITCHED = 'switched';

/** A server comes up on an empty config file, as `up` does when its file is missing, and is then started properly. */
export function startWithoutConfig(installation: Installation, world: World, until: Until): DrillFault {
  const [server] = installation.urls.keys();
  return {
    name: 'a server starts without its config',
    async inject() {
      await server!.restartWith({});
      await until(() => installation.isHealthy());
      await world.openTask(world.agents[0]!);
      await server!.restartWith(world.serverConfig);
    },
  };
}

/**
 * A route is switched off and on while its request waits. It is a route of its own, since the config file's are
 * read-only, and since a trigger that comes while a route is off rightly starts nothing.
 */
export function switchRouteOffAndOn(installation: Installation, world: World, until: Until): DrillFault {
  const agent = world.agents[0]!;
  const route = {
    ...world.routeFor(world.forge.project.id, agent, SWITCHED),
    id: SWITCHED,
    name: 'Switched off and on',
  };
  // An earlier fault may still be cutting a call short, and each of these is safe to repeat.
  const retry = (call: () => Promise<unknown>) =>
    until(() =>
      call().then(
        (answer) => answer !== false,
        () => false,
      ),
    );
  return {
    name: 'a route is switched off and on',
    async inject() {
      const { api } = installation;
      const setEnabled = (enabled: boolean) => retry(() => api.saveRoute({ body: { ...route, enabled } }));
      await setEnabled(true);
      await retry(() => api.pause({ body: { routeId: SWITCHED } }));
      const task = await world.openTask(agent, SWITCHED);
      await retry(async () => {
        const { requests } = await api.listQueue({ query: { agentProfile: agent, limit: 200 } });
        return requests.some(({ title }) => title === task);
      });
      await setEnabled(false);
      await setEnabled(true);
      await retry(() => api.resume({ body: { routeId: SWITCHED } }));
    },
  };
}
