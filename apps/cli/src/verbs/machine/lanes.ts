import type { Command } from 'commander';
import { clientVerb } from '../helpers/verb.js';
import { configOption } from './lifecycle.js';

export function lanesVerb(program: Command): void {
  clientVerb(program, 'lanes', "list the agents' lanes and branches on this machine")
    .addOption(configOption())
    .action(async (options: { config?: string; json?: boolean }) =>
      (await import('../../config/show-lanes.js')).showLanes(options),
    );
}
