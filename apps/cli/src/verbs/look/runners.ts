import type { Command } from 'commander';
import type { RunnerDto } from '#sdk';
import { clientVerb, verbGroup, withSession, type Session } from '../helpers/verb.js';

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
    stale && `If a stale one is gone for good: ${session.spell(`runners forget ${stale.id}`)}`,
  ]);
}

async function forget({ api, out, spell }: Session, which: string, { force }: { force?: boolean }): Promise<void> {
  const [runner, ...namesakes] = (await api.listRunners()).runners.filter(({ id, name }) => [id, name].includes(which));
  if (!runner) throw new Error(`There is no runner "${which}". See: ${spell('runners')}`);
  if (namesakes.length) {
    throw new Error(
      `Several runners are named "${which}". Give an id: ${[runner, ...namesakes].map(({ id }) => id).join(', ')}`,
    );
  }
  const answer = await api.forgetRunner({ path: { id: runner.id }, query: { force } });
  out.result(answer, () => `Forgot ${runner.name} (${runner.id}). Its key works until you revoke it: ${spell('keys')}`);
}

export function runnersVerbs(program: Command): void {
  const runners = verbGroup(program, 'runners', 'list the runners, or forget one');
  clientVerb(runners, 'list', 'list the runners, each with the state of its Hermes', true).action(withSession(list));
  clientVerb(runners, 'forget <runner>', 'remove a runner that is gone for good, by its id or name')
    .option('--force', 'even if it is not stale, or has runs; those are canceled by force')
    .action(withSession(forget));
}
