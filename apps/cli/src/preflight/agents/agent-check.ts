import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { AgentConfig } from '#runner/executors';
import type { Finding, Machine } from '../check.js';

export type AgentOf<Name> = Extract<AgentConfig, { executor: Name }>;

/** What preflight knows of one executor. */
export interface AgentCheck<Agent, Found = Finding> {
  check(agent: Agent, subject: string, machine: Machine): Promise<Found>;
  /** The folder that it works in, or a phrase for it. Undefined when that is unknown, or its own. */
  workplace(agent: Agent, machine: Machine): string | undefined;
  /** Where that is set. */
  workplaceSetting: string;
}

export const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

export const canonical = (path: string) => (isFolder(path) ? realpathSync.native(path) : resolve(path));
