import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { RunDto, RunEventDto } from '#sdk';
import { clockTime, indented } from '../words.js';
import { progressTeller } from './run-progress.js';
import { clientVerb, withSession, type Session } from './verb.js';

const POLL_MS = 300;

/** Every line of an entry is indented, so that an agent's text cannot pass for an entry of its own. */
function describe({ ts, kind, title, message }: RunEventDto): string {
  const head = `${clockTime(ts)}  ${kind.padEnd(13)}  `;
  return head + indented(title ? `${title}: ${message}` : message, ' '.repeat(head.length)).slice(head.length);
}

const endingOf = ({ id, status, error }: RunDto) => `Run ${id} ${status}${error ? `: ${error}` : '.'}`;

/** The list is in order of update, and an older run may have changed since the newest began. */
async function latestRunId({ api, spell }: Session): Promise<string> {
  const { runs } = await api.listRuns();
  const [latest] = runs.sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  if (!latest) throw new Error(`No runs yet. See what routing made of each change: ${spell('events')}`);
  return latest.id;
}

async function readAfter({ api }: Session, id: string, after: number | undefined): Promise<RunEventDto[]> {
  const { events, nextCursor } = await api.listRunEvents({ path: { id }, query: { after } });
  for (let cursor = nextCursor; cursor;) {
    const page = await api.listRunEvents({ path: { id }, query: { cursor } });
    events.push(...page.events);
    cursor = page.nextCursor;
  }
  return events;
}

async function follow(session: Session, id: string): Promise<void> {
  const { api, out } = session;
  const tellProgress = progressTeller(session);
  let after: number | undefined;
  for (;;) {
    // The run is read first. Its last entries are stored with its end, so the read that follows has them all.
    const { run } = await session.patiently(() => api.getRun({ path: { id } }));
    for (const entry of await session.patiently(() => readAfter(session, id, after))) {
      out.entry(entry, () => describe(entry));
      after = entry.position;
    }
    if (run.endedAt) return out.note(endingOf(run));
    tellProgress(run);
    await sleep(POLL_MS);
  }
}

async function logs(session: Session, options: { run?: string; follow?: boolean }): Promise<void> {
  const { api, out } = session;
  if (options.run?.trim() === '') throw new Error('--run is blank.');
  const id = options.run ?? (await latestRunId(session));
  const { run } = await api.getRun({ path: { id } });
  out.note(`Run ${id} on ${run.agentProfile}: ${run.title}`);
  if (options.follow) return follow(session, id);

  const events = await readAfter(session, id, undefined);
  out.result({ runId: id, status: run.status, events }, () => events.map(describe).join('\n'));
  if (!events.length) out.note('Its transcript is empty.');
  out.note(run.endedAt ? endingOf(run) : `It is still ${run.status}. --follow waits for more.`);
}

export function logsVerb(program: Command): void {
  clientVerb(program, 'logs', "print a run's transcript")
    .option('--run <id>', 'the run (default: the latest)')
    .option('-f, --follow', 'keep printing until the run ends')
    .action(withSession(logs));
}
