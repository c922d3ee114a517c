import type { PauseDto, PauseTargetDto } from '#sdk';
import { describeResume, nameOfActor } from '#wording';
import type { Session, Verb } from '../helpers/verb.js';

interface Options {
  agent?: string;
  route?: string;
  all?: boolean;
  reason?: string;
}

type Target = Partial<Pick<PauseDto, 'agentProfile' | 'routeId'>>;

const nameOf = ({ agentProfile, routeId }: Target) =>
  agentProfile ? `agent ${agentProfile}` : routeId ? `route ${routeId}` : 'everything';

const flagOf = ({ agentProfile, routeId }: Target) =>
  agentProfile ? `--agent ${agentProfile}` : routeId ? `--route ${routeId}` : '--all';

export function pausesTable({ out, commandLine }: Session, pauses: PauseDto[]): string {
  const table = out.table(
    pauses,
    [
      ['paused', nameOf],
      ['by', (pause) => nameOfActor(pause.actor), 'clip'],
      ['since', (pause) => out.ago(pause.pausedAt)],
    ],
    (pause) => pause.reason,
  );
  return pauses[0] ? `${table}\nResume with: ${commandLine(`resume ${flagOf(pauses[0])}`)}` : '';
}

function bodyOf({ agent, route, all, reason }: Options): PauseTargetDto {
  if ([agent, route, all].filter((given) => given !== undefined).length !== 1) {
    throw new Error('Give one of --agent, --route and --all.');
  }
  return { agentProfile: agent, routeId: route, all, reason };
}

async function pause(session: Session, options: Options): Promise<void> {
  const body = bodyOf(options);
  const answer = await session.api.pause({ body });
  session.out.result(answer, () => [
    answer.changed ? `Paused ${nameOf(body)}. Runs in flight go on, and new work waits.` : 'It was already paused.',
    pausesTable(session, answer.pauses),
  ]);
}

async function resume(session: Session, options: Options): Promise<void> {
  const body = bodyOf(options);
  const answer = await session.api.resume({ body });
  session.out.result(answer, () => [
    describeResume(body.all ? undefined : nameOf(body), answer),
    pausesTable(session, answer.pauses),
  ]);
}

const withTarget = (verb: Verb) =>
  verb
    .option('--agent <profile>', 'this agent')
    .option('--route <id>', 'this route')
    .option('--all', 'everything')
    .option('--reason <text>', 'why, for whoever finds it so');

export function pauseVerbs(program: Verb): void {
  withTarget(program.apiVerb('pause', 'start no more runs for an agent, a route or everything', pause));
  withTarget(program.apiVerb('resume', "lift a pause, or end an agent's rest", resume));
}
