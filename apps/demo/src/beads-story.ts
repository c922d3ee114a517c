import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Parallax } from '#sdk';
import { BeadsSimulator, type HermesRun } from '#simulators';
import { lineOf, quoted, type StoryContext } from './narrator.js';

const STORE = 'upkeep';
const WORK_MS = 600;

export const BEADS_AGENT = { profile: 'keeper', role: 'Works through the ready beads', githubLogin: 'keeper-bot' };

export const WITHOUT_BASH = `
The demo would now work through a beads store. Its simulated bd needs /bin/bash, which was not found, so it is left out.`;

/** Each is blocked by the one before it. */
const CHORES = [
  { title: 'Add an index on orders.customer_id', summary: 'The index is in a migration of its own.' },
  { title: 'Remove the cache of order lists', summary: 'The cache is gone. With the index, nothing needs it.' },
];

/** A beads store behind a simulated `bd`, and the agent that empties it. */
export class BeadsStory {
  private readonly store;

  /** Undefined where the simulated `bd` cannot run. */
  static async start(): Promise<BeadsStory | undefined> {
    return existsSync('/bin/bash') ? new BeadsStory(await BeadsSimulator.start()) : undefined;
  }

  private constructor(private readonly bd: BeadsSimulator) {
    this.store = bd.addStore('up');
  }

  /** Its entries in the config file. */
  get config() {
    return {
      store: { name: STORE, path: this.store.path, command: this.bd.command },
      project: { id: STORE, provider: 'beads', filters: { store: STORE } },
      route: {
        id: 'ready-beads',
        name: 'Work on ready beads',
        trigger: { type: 'ticket', projectId: STORE },
        target: { agentRef: { profile: BEADS_AGENT.profile } },
        execution: { prompt: 'Do this: {{ticket.title}}' },
      },
    };
  }

  /** Undefined for another agent's run. */
  play(run: HermesRun): Promise<void> | undefined {
    const chore = run.profile === BEADS_AGENT.profile && CHORES.find(({ title }) => run.prompt.includes(title));
    if (!chore) return undefined;
    run.useTool('terminal', 'npm test');
    return sleep(WORK_MS).then(() => run.complete(`PARALLAX_SUMMARY: ${chore.summary}`));
  }

  /** Files the beads, and tells what became of each from its run and from the store. */
  async workThrough({ api, say, pause }: StoryContext): Promise<void> {
    say(`\nA maintainer files ${CHORES.length} beads, and the first blocks the second. The store's bd is simulated.\n`);
    const beads = CHORES.map(({ title }) => this.store.add({ title }));
    beads.slice(1).forEach((bead, index) => bead.blockers.push(beads[index]!));
    for (const bead of beads) {
      await api.resync();
      while (bead.status !== 'closed') await pause();
      const run = await runFor(api, bead.id);
      const claim = `${run.id} claimed ${run.triggerRef} for ${run.agentProfile}:${quoted(bead.title)}`;
      say(lineOf(run.createdAt, '', 'run', claim));
      say(lineOf(run.updatedAt, '', 'write', `closed the bead:${quoted(bead.closeReason)}`));
    }
  }

  close(): Promise<void> {
    return this.bd.close();
  }
}

async function runFor(api: Parallax, beadId: string) {
  const [run] = (await api.listRuns({ query: { ref: `${STORE}#${beadId}` } })).runs;
  if (!run) throw new Error(`The bead ${beadId} was closed without a run.`);
  return run;
}
