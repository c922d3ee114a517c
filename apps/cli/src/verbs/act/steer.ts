import type { RunSteerDto } from '#sdk';
import type { Session, Verb } from '../helpers/verb.js';

/** A connected runner accepts a message in far less time than this. */
const ACCEPTED_WITHIN_MS = 10_000;

const STATUS_TEXTS: Record<RunSteerDto['status'], string> = {
  pending: 'Not with the agent yet. It is passed on once its runner is in contact and the run waits for nothing.',
  accepted: 'Accepted. The agent reads it after its next tool call.',
  delivered: 'Delivered.',
  undelivered: 'Not delivered.',
  unconfirmed: 'It may not have been delivered.',
};

export const describeSteer = ({ status, detail }: RunSteerDto) =>
  [STATUS_TEXTS[status], detail].filter(Boolean).join(' ');

async function steer(session: Session, id: string, words: string[], { wait }: { wait?: boolean }): Promise<void> {
  const { api, out, commandLine } = session;
  const text = words.join(' ');
  const { seq } = await api.steerRun({ path: { id }, body: { text } });

  let sent: RunSteerDto = { seq, text, status: 'pending', detail: null };
  const isOpen = () => sent.status === 'pending' || sent.status === 'accepted';
  for await (const { run } of session.follow(id, wait ? undefined : AbortSignal.timeout(ACCEPTED_WITHIN_MS))) {
    sent = run?.steers.find((candidate) => candidate.seq === seq) ?? sent;
    if (wait ? !isOpen() : sent.status !== 'pending' || run?.approvalDetail) break;
  }
  if (sent.status === 'undelivered' || sent.status === 'unconfirmed') out.fail();
  out.result({ runId: id, ...sent }, () => [
    describeSteer(sent),
    isOpen() && `See what becomes of it: ${commandLine(`runs ${id}`)}`,
  ]);
}

export function steerVerb(program: Verb): void {
  program
    .apiVerb('steer <id> <text...>', 'tell a running agent something', steer)
    .option('--wait', 'until the agent has read it, or the run has ended');
}
