import type { GateDto } from '#sdk';
import { nameOfActor, spelledOut } from '#wording';
import { indented } from '../../words.js';
import type { Session, Verb } from '../helpers/verb.js';

export function gatesTable({ out, commandLine }: Session, gates: GateDto[]): string {
  const table = out.table(gates, [
    ['waiting gate', (gate) => gate.id],
    ['workflow', (gate) => gate.workflowId],
    ['step', (gate) => gate.step],
    ['opened', (gate) => out.ago(gate.openedAt)],
    ['title', (gate) => spelledOut(gate.title), 'clip'],
  ]);
  return table && `${table}\nRead one with: ${commandLine(`gate show ${gates[0]?.id}`)}`;
}

async function list(session: Session): Promise<void> {
  const gates: GateDto[] = [];
  let cursor: string | undefined;
  do {
    const page = await session.api.listGates({ query: { limit: 200, cursor } });
    gates.push(...page.gates);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  const oldestFirst = gates.toSorted((a, b) => a.openedAt.localeCompare(b.openedAt));
  session.out.result({ gates, nextCursor: null }, () => gatesTable(session, oldestFirst) || 'No gate is waiting.');
}

async function show({ api, out, commandLine }: Session, id: string): Promise<void> {
  const found = await api.getGate({ path: { id } });
  const { workflowName, step, title, status, shown, contentHash, by, note, closedAt } = found.gate;
  out.result(found, () => [
    out.fields({
      Gate: `"${step}" of ${workflowName}`,
      Title: spelledOut(title),
      Status: status,
      Approvers: found.gate.approvers.join(', ') || false,
      By: !!by && `${nameOfActor(by)}, ${out.ago(closedAt)}`,
      Note: note ?? false,
    }),
    indented(spelledOut(shown)),
    status === 'waiting' &&
      (found.obstacle ??
        `Answer with "approve" or "reject":\n  ${commandLine(`gate approve ${id} --hash ${contentHash}`)}`),
  ]);
}

const reply =
  (verb: 'approve' | 'reject') =>
  async ({ api, out }: Session, id: string, { note, hash }: { note?: string; hash?: string }) => {
    const answered = await api[`${verb}Gate`]({ path: { id }, body: { note, contentHash: hash } });
    const { status, step, workflowName } = answered.gate;
    out.result(answered, () => `"${step}" of ${workflowName} is ${status}.`);
  };

export function gateVerbs(program: Verb): void {
  const gate = program.group('gate', 'read and answer what workflows ask of a person').alias('gates');
  gate.apiVerb('list', 'list the gates that wait (the default)', list, true);
  gate.apiVerb('show <id>', 'print what a gate asks', show);
  for (const [verb, effect] of [
    ['approve', 'let its workflow go on'],
    ['reject', 'end its workflow run'],
  ] as const) {
    gate
      .apiVerb(`${verb} <id>`, effect, reply(verb))
      .option('--note <text>', 'signed with the answer, and there for later steps')
      .option('--hash <sha256>', 'of what you read; anything else is refused');
  }
}
