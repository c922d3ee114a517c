import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Router } from 'express';
import { Simulator } from '../shared/simulator.js';
import { CODER_PROGRAM } from './coder-program.js';

/** One start of the agent. A run that is resumed has several, with one `runId`. */
export interface CoderLaunch {
  runId: string;
  sessionId: string;
  folder: string;
  prompt: string;
}

/** The one commit that the agent makes, and what it then says. */
export interface CoderWork {
  files: Record<string, string>;
  subject: string;
  answer: string;
  costUsd?: number;
}

export type CoderBehaviour = (launch: CoderLaunch) => CoderWork | Promise<CoderWork>;

/** A coding agent without a model: a real process in a real lane, whose commits a script in this process chooses. */
export class CoderSimulator extends Simulator {
  private readonly sessionCosts = new Map<string, number>();

  private constructor(private readonly program: string) {
    super();
    this.logRequests = false;
  }

  /** It writes its program into `folder`. When the prompt gives a `git merge` to run, the commit is that merge. */
  static async start(folder: string, behaviour: CoderBehaviour): Promise<CoderSimulator> {
    const coder = new CoderSimulator(join(folder, 'simulated-coder.cjs'));
    writeFileSync(coder.program, CODER_PROGRAM);
    const routes = Router().post('/', async (request, response) => {
      const launch = JSON.parse(String(request.body)) as CoderLaunch;
      const { costUsd = 0, ...work } = await behaviour(launch);
      const sessionCostUsd = (coder.sessionCosts.get(launch.sessionId) ?? 0) + costUsd;
      coder.sessionCosts.set(launch.sessionId, sessionCostUsd);
      response.json({ ...work, merges: /git merge ([0-9a-f]{40})/.exec(launch.prompt)?.[1], sessionCostUsd });
    });
    await coder.serve(routes);
    return coder;
  }

  /** The fields of an agent's config that start it. */
  get agentFields() {
    return { executor: 'acp', command: [process.execPath, this.program, this.url] };
  }
}
