import type { RunnerDto } from '#sdk';
import type { Session, Verb } from '../helpers/verb.js';

function hermesOf({ stale, hermesOk }: RunnerDto): string | null {
  if (stale || typeof hermesOk !== 'boolean') return null;
  return hermesOk ? 'ok' : 'down';
}

export function runnersTable({ out }: Session, runners: RunnerDto[]): string {
  return (
    out.table(
      runners,
      [
        ['runner', (runner) => runner.id],
        ['name', (runner) => runner.name, 'clip'],
        ['version', (runner) => runner.version],
        ['status', (runner) => (runner.stale ? 'stale' : 'connected')],
        ['hermes', hermesOf],
        ['runs', (runner) => runner.activeRuns],
        ['up', (runner) => (runner.stale ? null : out.duration(runner.startedAt, null, 1))],
        ['last seen', (runner) => out.ago(runner.lastSeenAt)],
      ],
      (runner) => runner.hermesDetail,
    ) || 'No runner has connected, so nothing can run. Start one beside your agents with the "runner" verb.'
  );
}

async function list(session: Session): Promise<void> {
  const page = await session.api.listRunners();
  const stale = page.runners.find((runner) => runner.stale);
  session.out.result(page, () => [
    runnersTable(session, page.runners),
    ...page.runners.map(({ name, lastError }) => lastError && `Last trouble of ${name}: ${lastError}`),
    stale && `If a stale one is gone for good: ${session.commandLine(`runners forget ${stale.id}`)}`,
  ]);
}

interface ForgetOptions {
  force?: boolean;
  cancelRuns?: boolean;
}

async function forget({ api, out, commandLine }: Session, which: string, { force, cancelRuns }: ForgetOptions) {
  const [runner, ...namesakes] = (await api.listRunners()).runners.filter(({ id, name }) => [id, name].includes(which));
  if (!runner) throw new Error(`There is no runner "${which}". See: ${commandLine('runners')}`);
  if (namesakes.length) {
    throw new Error(
      `Several runners are named "${which}". Give an id: ${[runner, ...namesakes].map(({ id }) => id).join(', ')}`,
    );
  }
  const answer = await api.forgetRunner({ path: { id: runner.id }, query: { force, cancelRuns } });
  out.result(
    answer,
    () => `Forgot ${runner.name} (${runner.id}). Its key works until you revoke it: ${commandLine('keys')}`,
  );
}

export function runnersVerbs(program: Verb): void {
  const runners = program.group('runners', 'list the runners, or forget one');
  runners.apiVerb('list', 'list the runners, each with the state of its Hermes', list, true);
  runners
    .apiVerb('forget <runner>', 'remove a runner that is gone for good, by its id or name', forget)
    .option('--cancel-runs', 'cancel its runs by force, provided that it is still stale')
    .option('--force', 'even if it is not stale, or has runs; those are canceled by force');
}
