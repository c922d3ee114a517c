import { InvalidArgumentError } from 'commander';
import type { SignedAnswerDto } from '#sdk';
import { counted } from '#wording';
import { type Session, type Verb } from '../helpers/verb.js';

function publicKey(typed: string, earlier: string[] = []): string[] {
  if (!/^[\w-]{43}$/.test(typed)) throw new InvalidArgumentError('It must be the 43 characters that "log key" prints.');
  return [...earlier, typed];
}

/** The CLI checks the signatures itself, so that with a pinned key the server does not have to be trusted. */
async function verify({ api, out }: Session, options: { publicKey?: string[] }): Promise<void> {
  const { signatureProblemOf } = await import('#rules');
  const flaws: { eventId: number; gateId: string; problem: string }[] = [];
  let publicKeys = options.publicKey;
  let last: SignedAnswerDto | undefined;
  let checked = 0;
  let cursor: string | undefined;
  do {
    const page = await api.listSignedAnswers({ query: { cursor, limit: 100 } });
    publicKeys ??= [page.publicKey];
    for (const answer of page.answers) {
      const problem = signatureProblemOf(answer, last, publicKeys);
      if (problem) flaws.push({ eventId: answer.eventId, gateId: answer.gateId, problem });
      last = answer;
      checked++;
    }
    cursor = page.nextCursor ?? undefined;
  } while (cursor);

  if (flaws.length) out.fail();
  out.result({ ok: !flaws.length, checked, publicKeys, lastSignature: last?.signature ?? null, flaws }, () => [
    out.table(flaws, [
      ['event', (flaw) => flaw.eventId],
      ['gate', (flaw) => flaw.gateId],
      ['problem', (flaw) => flaw.problem],
    ]),
    `Checked ${counted(checked, 'signed answer')} against ${publicKeys.join(', ')}: ${flaws.length ? `${flaws.length} failed` : 'all hold'}.`,
  ]);
}

async function key({ api, out }: Session): Promise<void> {
  const { publicKey } = await api.listSignedAnswers({ query: { limit: 1 } });
  out.result({ publicKey }, () => publicKey);
}

export function logVerbs(program: Verb): void {
  const log = program.group('log', 'check the signed answers in the event log');
  log
    .apiVerb('verify', 'check every answer to a gate, and exit 1 if one was altered', verify)
    .option('--public-key <key>', "a key that you kept, instead of the server's; may be repeated", publicKey);
  log.apiVerb('key', 'print the public key, to keep somewhere else', key);
}
