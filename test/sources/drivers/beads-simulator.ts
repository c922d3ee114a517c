import { beadsAnswerSchema } from '#rules';
import { beadsStoresSchema } from '#runner/core';
import { BeadsSimulator } from '#simulators';
import { TrackerError } from '#sources/port';
import { BeadsStores } from '../../../libs/runner/core/src/beads/beads-stores.js';
import { Redactor } from '../../../libs/runner/core/src/redactor.js';
import type { SourceDriver, SourceServer } from '../source-driver.js';

const READS = ['list', 'show', 'comments'];

/** The adapter's calls go to a runner's own code for stores, which runs the simulated `bd`. */
function driverFor(bd: BeadsSimulator, name): SourceDriver {
  const store = bd.addStore(name);
  const runner = new BeadsStores(bd.binDir, 'runner', new Redactor(), new AbortController().signal);
  runner.configure(beadsStoresSchema.parse([{ name, path: store.path, command: bd.command, timeoutSeconds: 50 }]));
  return {
    project: { id: name, provider: 'beads', filters: { store: name } },
    linkToStores: (losesReply) => async (asked, operation) => {
      if (!READS.includes(operation.type) && losesReply())
        bd.faults.push({ match: /^(update|close|comments add) /, error: 'connection reset', acts: true });
      const answer = beadsAnswerSchema.parse(await runner.answer({ store: asked, operation, withinMs: Infinity }));
      if (answer.error) throw new TrackerError(answer.isPermanent ? 'permanent' : 'transient', answer.error);
      return answer;
    },
    accountOf: (person) => person,
    closedState: 'closed',
    open: async (title, author = 'ada') => store.add({ title, author }),
    refOf: ({ id }) => `${name}#${id}`,
    edit: async (bead, { title = bead.title, body = bead.description }) => bead.edit({ title, description: body }),
    // A label exists only while some bead has it.
    createLabel: async (label) => store.add({ title: label, labels: [label] }),
    addLabel: async (bead, label) => bead.edit({ labels: [...bead.labels, label] }),
    removeLabel: async (bead, label) => bead.edit({ labels: bead.labels.filter((other) => other !== label) }),
    comment: async (bead, body, by = 'ada') => bead.comment(body, by),
    close: async (bead) => bead.close(),
    remove: async (bead) => store.delete(bead),
    stored: async ({ labels, comments, assignee, status }) => ({
      labels,
      comments: comments.map(({ text }) => text),
      assignees: assignee ? [assignee] : [],
      isClosed: status === 'closed',
    }),
    withdraw: async () => bd.stores.splice(bd.stores.indexOf(store), 1),
    // Every poll lists the whole store, so the time between two polls makes no difference.
    letTimePass: async () => undefined,
  };
}

export const beadsSimulator: SourceServer = {
  name: 'the simulator of bd',
  provider: 'beads',
  pageSize: 50,
  cannot: { pages: 'bd lists a whole store at once', rename: "a store's only name is the one in a runner's config" },
  async start() {
    const bd = await BeadsSimulator.start();
    let count = 0;
    return { newSource: async () => driverFor(bd, `shop${++count}`), stop: () => bd.close() };
  },
};
