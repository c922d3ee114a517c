import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  assigneeOfBead,
  beadSignature,
  editNames,
  includesName,
  stateOfBead,
  STUCK_BEAD_LABEL,
  truncate,
  withoutNames,
  type BeadsOperation,
  type BeadsResult,
} from '#rules';
import { BdRefusal, type Bd } from './bd.js';
import { BeadReads, identified, type Issue } from './bead-reads.js';

/** At three bytes a character, this many fit in one argument and in one of the store's text columns. */
const LONGEST_TEXT = 20_000;

/** These refusals are permanent. Any other, such as a locked or stopped database, may be temporary. */
const LASTING_REFUSAL = /cannot close|invalid status|unknown (?:flag|command)|validation failed/i;

const OPEN_CHILDREN = /cannot close .*open child/i;

/** Trying again cannot help. */
class PermanentFailure extends Error {}

export const isPermanent = (error: unknown) =>
  error instanceof PermanentFailure || (error instanceof BdRefusal && LASTING_REFUSAL.test(error.message));

type Of<Type> = Extract<BeadsOperation, { type: Type }>;

/** `bd` reads a label flag as a line of CSV. */
const asCsv = (label: string) => (/[",\n]/.test(label) ? `"${label.replaceAll('"', '""')}"` : label);

/** Cuts the middle of a long text, since the evidence is at its end. */
const fitted = (text: string) =>
  text.length > LONGEST_TEXT ? `${truncate(text, LONGEST_TEXT - 3000)}\n\n${text.slice(-2900)}` : text;

const signed = (markdown: string, key: string) => `${fitted(markdown)}\n\n${beadSignature(key)}`;

/** Builds every command line that a store gets. Each write reads first, so that a repeat changes nothing. */
export class BeadOperations {
  private readonly reads: BeadReads;

  constructor(private readonly bd: Bd) {
    this.reads = new BeadReads(bd);
  }

  async perform(operation: BeadsOperation): Promise<Partial<BeadsResult>> {
    const { reads } = this;
    if (operation.type === 'list') return { beads: await reads.beadsOf(await reads.list()) };
    if (operation.type === 'create') return this.show(await this.create(operation));
    if (operation.type === 'show') return this.show(operation.id);
    const issue = await reads.find(operation.id);
    if (operation.type === 'comments') return { comments: issue ? await reads.comments(issue.id) : [] };
    if (!issue) return { isGone: true };
    if (operation.type === 'label') return { labels: await this.label(operation, issue) };
    if (operation.type === 'comment') return this.comment(operation).then(() => ({}));
    const didChange = await this.write(operation, issue);
    return didChange ? this.show(issue.id) : { beads: await reads.beadsOf([issue]) };
  }

  /** Returns whether the bead's own fields may have changed. */
  private write(operation: Of<'assign' | 'move' | 'claim' | 'block' | 'close' | 'release'>, issue: Issue) {
    switch (operation.type) {
      case 'assign':
        return this.update(issue, [`--assignee=${operation.assignee ?? ''}`]);
      case 'move':
        if (operation.status === issue.status) return false;
        if (operation.status === 'closed') return this.bd.run(['close', issue.id]).then(() => true);
        return this.update(issue, [`--status=${operation.status}`]);
      case 'claim':
        return this.claim(operation, issue);
      case 'block':
        return this.block(operation, issue);
      case 'close':
        return this.close(operation, issue);
      case 'release':
        return this.release(operation, issue);
    }
  }

  private async show(id: string) {
    const issue = await this.reads.find(id);
    return { beads: await this.reads.beadsOf(issue ? [issue] : []) };
  }

  private async update({ id }: Issue, flags: string[], actor?: string): Promise<boolean> {
    if (flags.length) await this.bd.run(['update', id, ...flags], { actor });
    return flags.length > 0;
  }

  private async label({ add, remove }: Of<'label'>, issue: Issue): Promise<string[]> {
    const labels = issue.labels ?? [];
    await this.update(issue, [
      ...withoutNames(add, labels).map((label) => `--add-label=${asCsv(label)}`),
      ...labels.filter((label) => includesName(remove, label)).map((label) => `--remove-label=${asCsv(label)}`),
    ]);
    return editNames(labels, add, remove);
  }

  private async comment({ id, key, markdown }: Omit<Of<'comment'>, 'type'>): Promise<void> {
    if ((await this.reads.comments(id)).some(({ text }) => text.includes(beadSignature(key)))) return;
    const folder = await mkdtemp(join(tmpdir(), 'parallax-bead-'));
    try {
      await writeFile(join(folder, 'comment.md'), signed(markdown, key));
      await this.bd.run(['comments', 'add', id, `--file=${join(folder, 'comment.md')}`]);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  private async create({ key, title, markdown }: Omit<Of<'create'>, 'type'>, ...flags: string[]): Promise<string> {
    const ref = `parallax-${key}`;
    const earlier = await this.reads.list('--all', `--metadata-field=parallax_ref=${ref}`);
    const found = earlier.find(({ external_ref }) => external_ref === ref);
    if (found) return found.id;
    const marks = [`--external-ref=${ref}`, `--metadata=${JSON.stringify({ parallax_ref: ref })}`];
    const args = ['create', `--title=${title}`, '--type=task', '--body-file=-', ...marks, ...flags];
    const [made] = await this.bd.records(identified, args, { stdin: fitted(markdown) });
    if (!made) throw new Error('bd create named no bead.');
    return made.id;
  }

  /** Versions of `bd` differ on a second claim by the same actor, so a claim is never repeated. */
  private async claim({ id, holder }: Of<'claim'>, issue: Issue): Promise<boolean> {
    if (issue.assignee === holder && issue.status !== 'closed') return false;
    await this.assertFree(issue);
    // `bd` refuses to claim a bead that has any assignee, even a run that is over.
    if (issue.assignee) await this.update(issue, ['--assignee=']);
    try {
      return await this.update(issue, ['--claim'], holder);
    } catch (error) {
      const now = await this.reads.find(id);
      if (!now) throw new PermanentFailure('The bead was deleted.');
      if (now.assignee === holder) return true;
      await this.assertFree(now);
      throw error;
    }
  }

  private async assertFree(issue: Issue): Promise<void> {
    const { id, status } = issue;
    const assignee = assigneeOfBead(issue);
    if (status !== 'closed' && assignee) throw new PermanentFailure(`The bead ${id} is claimed by ${assignee}.`);
    const [bead] = await this.reads.beadsOf([issue]);
    if (bead && !bead.isReady) throw new PermanentFailure(`The bead ${id} is ${stateOfBead(bead)}.`);
  }

  private async block(operation: Of<'block'>, { id, dependencies }: Issue): Promise<boolean> {
    const blocker = await this.create(operation, `--labels=${STUCK_BEAD_LABEL}`, '--priority=1');
    if (!dependencies?.some((linked) => linked.id === blocker)) await this.bd.run(['dep', 'add', id, blocker]);
    return false;
  }

  /** A bead that is no longer ours gets the evidence, and keeps its state. */
  private async close(operation: Of<'close'>, issue: Issue): Promise<boolean> {
    const { id, key, holder, markdown } = operation;
    if (issue.close_reason.includes(beadSignature(key))) return this.unassign(issue, holder);
    if (issue.assignee !== holder || issue.status === 'closed') return this.release(operation, issue);
    try {
      await this.bd.run(['close', id, `--reason=${signed(markdown, key)}`], { actor: holder });
    } catch (error) {
      // The run may have been asked to file those children. `bd` closes an epic itself with the last of them.
      if (error instanceof BdRefusal && OPEN_CHILDREN.test(error.message)) return this.release(operation, issue);
      throw error;
    }
    return this.unassign({ ...issue, status: 'closed' }, holder);
  }

  private async release(operation: Of<'close' | 'release'>, issue: Issue): Promise<boolean> {
    await this.comment(operation);
    return this.unassign(issue, operation.holder);
  }

  /** A closed bead is unassigned too, since nobody could otherwise claim it once it is reopened. */
  private async unassign(issue: Issue, holder: string): Promise<boolean> {
    if (issue.assignee !== holder) return false;
    // Any other status is one that closing it, or a person, gave it meanwhile.
    const status = issue.status === 'in_progress' ? ['--status=open'] : [];
    return this.update(issue, [...status, '--assignee='], holder);
  }
}
