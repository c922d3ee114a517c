import { readFileSync } from 'node:fs';
import { BdError, type Flags } from './flags.js';
import type { SimulatedBead, SimulatedStore } from './store.js';

export interface Invocation {
  store: SimulatedStore;
  flags: Flags;
  stdin: string;
  actor: string;
  isBefore1: boolean;
}

/** `one` is printed as an object or an array, depending on the simulator's `shape`. `always` is printed as it is. */
export type CommandOutput = { one: object } | { always: unknown };

/** `list` leaves these types out even with `--all`. */
const UNLISTED_TYPES = ['gate', 'agent', 'rig', 'role', 'message'];

/** A list gives a bead's links, where `show` gives the beads at their other ends. */
function entryOf(bead: SimulatedBead): object {
  const dependencies = bead.links.map(([{ id }, type]) => ({ issue_id: bead.id, depends_on_id: id, type }));
  return bead.view({ comment_count: bead.comments.length, ...(dependencies.length > 0 && { dependencies }) });
}

function limited(beads: SimulatedBead[], flags: Flags, usual: number): CommandOutput {
  const shown = beads.slice(0, Number(flags.get('limit') ?? usual) || undefined);
  return { always: shown.map(entryOf) };
}

export const COMMANDS: Record<string, (invocation: Invocation) => CommandOutput> = {
  ready({ store, flags }) {
    flags.allow('limit');
    return limited(
      store.beads.filter(({ isReady }) => isReady),
      flags,
      10,
    );
  },

  list({ store, flags }) {
    flags.allow('limit', 'flat', 'all', 'metadata-field');
    const [key, value] = flags.get('metadata-field')?.split('=') ?? [];
    const isListed = ({ type, status, metadata }: SimulatedBead) =>
      !UNLISTED_TYPES.includes(type) &&
      (flags.get('all') || !['closed', 'pinned'].includes(status)) &&
      (!key || metadata[key] === value);
    return limited(store.beads.filter(isListed), flags, 50);
  },

  show({ store, flags }) {
    flags.allow();
    const bead = store.get(flags.words[1]);
    const dependencies = bead.links.map(([linked, type]) => linked.view({ dependency_type: type }));
    return { one: bead.view(dependencies.length ? { dependencies } : {}) };
  },

  create({ store, flags, stdin, actor }) {
    flags.allow('title', 'type', 'priority', 'external-ref', 'labels', 'body-file', 'metadata');
    const title = flags.get('title') ?? flags.words[1];
    if (!title || Buffer.byteLength(title) > 500)
      throw new BdError('validation failed: title must be 1 to 500 characters');
    const bead = store.add({
      title,
      author: actor,
      description: flags.get('body-file') === '-' ? stdin : '',
      priority: Number(flags.get('priority') ?? 2),
      externalRef: flags.get('external-ref') ?? '',
      type: flags.get('type') ?? 'task',
      labels: flags.list('labels'),
      metadata: JSON.parse(flags.get('metadata') ?? '{}') as Record<string, string>,
    });
    return { always: bead.view() };
  },

  update({ store, flags, actor, isBefore1 }) {
    flags.allow('claim', 'status', 'assignee', 'add-label', 'remove-label');
    const bead = store.get(flags.words[1]);
    if (flags.get('claim')) bead.claim(actor, { isBefore1 });
    const labels = [...new Set([...bead.labels, ...flags.list('add-label')])];
    const status = flags.get('status');
    bead.edit({
      labels: labels.filter((label) => !flags.list('remove-label').includes(label)),
      assignee: flags.get('assignee') ?? bead.assignee,
      ...(status && { status }),
    });
    return { one: bead.view() };
  },

  close({ store, flags }) {
    flags.allow('reason', 'force');
    const bead = store.get(flags.words[1]);
    bead.close(flags.get('reason'), { force: !!flags.get('force') });
    return { one: bead.view() };
  },

  reopen({ store, flags }) {
    flags.allow();
    const bead = store.get(flags.words[1]);
    bead.reopen();
    return { one: bead.view() };
  },

  comments({ store, flags, actor }) {
    flags.allow('file');
    const [, verb, id, ...words] = flags.words;
    if (verb !== 'add') return { always: store.get(verb).comments };
    const [bead, file] = [store.get(id), flags.get('file')];
    bead.comment(file ? readFileSync(file, 'utf8') : words.join(' '), actor);
    return { always: bead.comments.at(-1) };
  },

  dep({ store, flags }) {
    flags.allow();
    const [, verb, id, blockerId] = flags.words;
    if (verb !== 'add') throw new BdError(`unknown command "${verb}" for "bd dep"`);
    const [bead, blocker] = [store.get(id), store.get(blockerId)];
    if (bead.blockers.includes(blocker)) throw new BdError('dependency already exists');
    bead.blockers.push(blocker);
    return { always: { status: 'added', issue_id: id, depends_on_id: blockerId, type: 'blocks' } };
  },
};
