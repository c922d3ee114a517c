import type { RunEventDto } from '#sdk';
import { runStatusOf } from '#wording';
import { clockTime, indented, newestOf } from '../../words.js';
import { describeEnd } from '../helpers/request-wait.js';
import { progressReporter } from '../helpers/run-question.js';
import type { Session, Verb } from '../helpers/verb.js';

/** Every line of an entry is indented, so that an agent's text cannot pass for an entry of its own. */
function describe({ ts, kind, title, message }: RunEventDto): string {
  const head = `${clockTime(ts)}  ${kind.padEnd(13)}  `;
  return head + indented(title ? `${title}: ${message}` : message, ' '.repeat(head.length)).slice(head.length);
}

async function latestRunId({ api, commandLine }: Session): Promise<string> {
  const latest = newestOf((await api.listRuns()).runs);
  if (!latest) throw new Error(`No runs yet. See what routing made of each change: ${commandLine('events')}`);
  return latest.id;
}

async function readAll({ api }: Session, id: string): Promise<RunEventDto[]> {
  const { events, nextCursor } = await api.listRunEvents({ path: { id } });
  for (let cursor = nextCursor; cursor;) {
    const page = await api.listRunEvents({ path: { id }, query: { cursor } });
    events.push(...page.events);
    cursor = page.nextCursor;
  }
  return events;
}

async function follow(session: Session, id: string): Promise<void> {
  const reportProgress = progressReporter(session);
  for await (const { entry, run } of session.follow(id)) {
    if (entry) session.out.entry(entry, () => describe(entry));
    if (run?.endedAt) session.out.note(describeEnd(run));
    else if (run) reportProgress(run);
  }
}

async function logs(session: Session, options: { run?: string; follow?: boolean }): Promise<void> {
  const { api, out } = session;
  if (options.run?.trim() === '') throw new Error('--run is blank.');
  const id = options.run ?? (await latestRunId(session));
  const { run } = await api.getRun({ path: { id } });
  out.note(`Run ${id} on ${run.agentProfile}: ${run.title}`);
  if (options.follow) return follow(session, id);

  const events = await readAll(session, id);
  out.result({ runId: id, status: run.status, events }, () => events.map(describe).join('\n'));
  if (!events.length) out.note('Its transcript is empty.');
  out.note(run.endedAt ? describeEnd(run) : `It is still ${runStatusOf(run)}. --follow waits for more.`);
}

export function logsVerb(program: Verb): void {
  program
    .apiVerb('logs', "print a run's transcript", logs)
    .option('--run <id>', 'the run (default: the latest)')
    .option('-f, --follow', 'keep printing until the run ends');
}
