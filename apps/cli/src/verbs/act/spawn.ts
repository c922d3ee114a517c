import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MessageDto, RunDetailDto, TaskCreateDto } from '#sdk';
import { describeEnd, followRequest } from '../helpers/request-wait.js';
import { EXIT_NEEDS_PERSON, reportQuestion } from '../helpers/run-question.js';
import { termsIn, withTerms, type TermsOptions } from '../helpers/terms-options.js';
import { textIn, wholeNumber, type Session, type Verb } from '../helpers/verb.js';
import { findAgent } from '../look/agents.js';
import { describeMessage, noteSkipped } from '../talk/channels.js';

/** Setting a store up and making a bead are two calls on a runner, each of which may take a minute. */
const CREATE_WITHIN_MS = 130_000;
const POLL_MS = 250;

interface SpawnOptions extends TermsOptions {
  title?: string;
  timeout?: number;
  follow: boolean;
}

interface Task {
  keptIn: 'beads' | 'board';
  ref: string;
  /** This is null for a card that asks for no run. */
  requestId: string | null;
}

async function makeTask(session: Session, wanted: TaskCreateDto): Promise<Task> {
  const { api, out } = session;
  const headers = { 'Idempotency-Key': randomUUID() };
  const create = () => api.createTask({ body: wanted, headers, signal: AbortSignal.timeout(CREATE_WITHIN_MS) });
  try {
    const { ref, requestId } = await session.retrying(create);
    return { keptIn: 'beads', ref, requestId };
  } catch (error) {
    const { code, message } = error as Error & { code?: string };
    if (code !== 'no_beads_store') throw error;
    out.note(`${message} The task goes on the board instead.`);
  }
  const { titleFrom } = await import('#rules');
  const { agentProfile: agent, task, title = titleFrom(task), timeoutSeconds, execution } = wanted;
  const details = task.trim() === title ? undefined : task;
  const { card } = await api.createCard({
    body: { title, body: details, assignee: { agent }, timeoutSeconds, execution },
  });
  const requestId = card.requestId ?? (card.runId && (await api.getRun({ path: { id: card.runId } })).run.requestId);
  return { keptIn: 'board', ref: `board#${card.number}`, requestId };
}

/** Prints the channel from now on. Resolves once it is listening, to a function that prints the rest and stops. */
async function watchChannel(session: Session, name: string): Promise<() => Promise<void>> {
  const { api, out } = session;
  const stop = new AbortController();
  const { messages } = await api.listMessages({ path: { name }, query: { limit: 1 } });
  let after = messages.at(-1)?.seq ?? 0;
  const print = (message: MessageDto | undefined, skipped = 0) => {
    noteSkipped(session, skipped);
    if (!message || message.seq <= after) return;
    out.note(describeMessage(message));
    after = message.seq;
  };
  const listen = async () => {
    for await (const event of session.listen(name, { after, signal: stop.signal })) print(event.message, event.skipped);
  };
  const listening = listen().catch((error: Error) => out.note(`No longer following ${name}: ${error.message}`));
  return async () => {
    stop.abort();
    await listening;
    const rest = await session.retrying(() => api.listMessages({ path: { name }, query: { after } }));
    print(undefined, rest.skipped);
    for (const message of rest.messages) print(message);
  };
}

/** Waits until the run's outcome is written to its bead. Returns the problem if that write fails. */
async function troubleWithBead(session: Session, runId: string): Promise<string | undefined> {
  const { api, commandLine } = session;
  for (; ; await sleep(POLL_MS)) {
    const { effects } = await session.retrying(() => api.listEffects({ query: { runId } }));
    const failed = effects.find(({ status }) => status === 'failed');
    if (failed)
      return `Could not ${failed.description}: ${failed.lastError}\nTry again with: ${commandLine(`retry ${runId} --effects`)}`;
    const pending = effects.findLast(({ status }) => status === 'pending');
    if (!pending) return undefined;
    if (pending.attempts > 3)
      return `Could not yet ${pending.description}, and the server keeps trying: ${pending.lastError}`;
  }
}

function reportEnd(session: Session, { keptIn, ref }: Task, run: RunDetailDto, trouble: string | undefined): void {
  const { out } = session;
  const isDone = run.status === 'completed' && !run.stuckReason && !run.question;
  if (run.status !== 'completed') out.fail(describeEnd(run));
  if (trouble) out.fail(trouble);
  else if (isDone) out.note(keptIn === 'beads' ? `Bead ${ref} is closed.` : `Card ${ref} awaits your review.`);
  if (run.question) reportQuestion(session, run.id, run.question);
  if (!run.stuckReason) return;
  out.note(`The agent is stuck: ${run.stuckReason}`);
  process.exitCode = EXIT_NEEDS_PERSON;
}

async function follow(session: Session, task: Task, requestId: string) {
  const { request, run } = await followRequest(session, requestId, 'following');
  if (!run || task.keptIn === 'board') return { request, run };
  if (run.status === 'canceled') {
    const query = { ref: task.ref, type: 'run.cancel_requested' };
    const { events } = await session.retrying(() => session.api.listEvents({ query }));
    for (const { decision } of events.slice(-1)) session.out.note(`The run ${decision?.detail}.`);
  }
  return { request, run, trouble: await troubleWithBead(session, run.id) };
}

async function spawn(session: Session, agent: string, words: string[], options: SpawnOptions): Promise<void> {
  const { out, commandLine } = session;
  const { profile: agentProfile } = await findAgent(session, agent.replace(/^@/, ''));
  const wanted = {
    agentProfile,
    task: await textIn(words.join(' ')),
    title: options.title,
    timeoutSeconds: options.timeout,
    execution: termsIn(options),
  };
  if (!options.follow) {
    const task = await makeTask(session, wanted);
    return out.result({ task }, () => `Task ${task.ref} is in the line of ${agentProfile}.`);
  }

  const stopWatching = await watchChannel(session, `@${agentProfile}`);
  const see = async () => {
    const task = await makeTask(session, wanted);
    out.note(`Task ${task.ref}`);
    if (!task.requestId)
      throw new Error(`No run is coming for it. See: ${commandLine(`card show ${task.ref.replace('board#', '')}`)}`);
    return { task, ...(await follow(session, task, task.requestId)) };
  };
  const { task, request, run, trouble } = await see().finally(stopWatching);
  if (run) reportEnd(session, task, run, trouble);
  else out.fail(`Request ${request.id} was dropped: ${request.reason}`);
  out.result({ task, request, run }, () => run?.output ?? '');
}

export function spawnVerb(program: Verb): void {
  const verb = program
    .apiVerb('spawn <agent> <task...>', 'make a task, start an agent on it and follow it; - is stdin', spawn)
    .option('--title <text>', "its title (default: the task's first line)")
    .option('--timeout <seconds>', 'how long the agent may work (default: 1800)', wholeNumber(1, 1_728_000))
    .option('--no-follow', "print the task's name and return at once");
  withTerms(verb);
}
