import { setTimeout as sleep } from 'node:timers/promises';
import { followStream, type AgentDto, type ChannelDto, type Parallax } from '#sdk';
import { isOutage } from '../client/session.js';
import { gateNeed, questionNeed, type Need } from './needs.js';

const BETWEEN_READS_MS = 500;
/** For what raises no event, such as a listener or a runner that falls silent. */
const UNPROMPTED_READ_MS = 5000;

export interface Fleet {
  agents: AgentDto[];
  channels: ChannelDto[];
  needs: Need[];
}

export async function readFleet(api: Parallax): Promise<Fleet> {
  const [{ agents }, { channels }, { gates }, { runs }] = await Promise.all([
    api.listAgents(),
    api.listChannels(),
    api.listGates({ query: { limit: 200 } }),
    api.listRuns({ query: { status: 'awaiting_approval', limit: 200 } }),
  ]);
  const questions = runs.flatMap((run) =>
    run.approvalDetail && !run.approvalDetail.answered ? [questionNeed(run, run.approvalDetail)] : [],
  );
  return { agents, channels, needs: [...questions, ...gates.map(gateNeed)] };
}

interface Watcher {
  onFleet: (fleet: Fleet) => void;
  onConnection: (isConnected: boolean) => void;
}

/** Reads the fleet again after each event, one read at a time. It outlives an outage, and rejects on a refusal. */
export async function watchFleet(api: Parallax, { onFleet, onConnection }: Watcher): Promise<void> {
  let dueAt = 0;
  const listen = async () => {
    // Each connection starts from the present: its `ready` prompts a read, so nothing needs replaying.
    const events = followStream((options) => api.streamEvents({ ...options, headers: {} }), { onConnection });
    while (!(await events.next()).done) dueAt = 0;
  };
  const read = async () => {
    for (; ; await sleep(BETWEEN_READS_MS)) {
      if (performance.now() < dueAt) continue;
      dueAt = performance.now() + UNPROMPTED_READ_MS;
      await readFleet(api).then(onFleet, (error: unknown) => {
        if (!isOutage(error)) throw error;
      });
    }
  };
  await Promise.all([listen(), read()]);
}
