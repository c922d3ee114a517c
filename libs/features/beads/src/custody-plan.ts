import type { Run } from '#domain/runs';
import { commentOn, type Write } from '#pipeline/outcomes';
import { clipToLine, codeBlock, normalizeName, holderOf, inlineCode } from '#rules';
import type { Custody } from '#sources/port';

const asWrite = (custody: Custody): Write => ({ kind: 'custody', custody });

export const claimFor = (run: Run) => asWrite({ type: 'claim', holder: holderOf(run) });

export const undoingClaim = (run: Run, why: string) =>
  asWrite({
    type: 'release',
    holder: holderOf(run),
    markdown: `**The bead could not be claimed**\n\n${codeBlock(why)}`,
  });

export function blockFor({ id, agentProfile, title, trigger }: Run, reason: string): Write {
  const markdown = [
    `${inlineCode(agentProfile)} is stuck on ${trigger.ref} (${title}), in run ${inlineCode(id)}:`,
    codeBlock(reason),
    'That bead waits for this one to be closed.',
  ].join('\n\n');
  return asWrite({ type: 'block', title: clipToLine(`Stuck on ${trigger.ref}: ${reason}`, 120), markdown });
}

function noteOn(run: Run, wasStuck: boolean): string {
  const who = `${inlineCode(run.agentProfile)}, run ${inlineCode(run.id)}`;
  if (run.status === 'canceled') return `**The run was canceled** (${who})`;
  if (run.status === 'failed' || run.question || !wasStuck) return commentOn(run);
  return `**The run ended stuck** (${who})\n\n${run.summary ?? 'It gave no summary.'}`;
}

/**
 * The write that gives the bead up, followed by the route's own. It carries the result, so the route's comment is
 * dropped. The bead is closed unless the run failed, was canceled, was stuck or asks, or the route sets another state.
 */
export function writesAtRelease(run: Run, wasStuck: boolean, planned: Write[]): Write[] {
  const isCompleted = run.status === 'completed' && !run.question;
  // The work is to go on, so no outcome applies, and no marker that would keep its route from firing.
  const kept: Write[] = wasStuck
    ? planned.flatMap(({ kind }) => (kind === 'marker' ? [{ kind, label: null }] : []))
    : planned.filter(({ kind }) => kind !== 'comment');
  const isHandedOn = kept.some((write) => write.kind === 'state' && normalizeName(write.state) !== 'closed');
  const type = isCompleted && !wasStuck && !isHandedOn ? 'close' : 'release';
  return [asWrite({ type, holder: holderOf(run), markdown: noteOn(run, wasStuck) }), ...kept];
}
