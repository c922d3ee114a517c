import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { AgentConfig } from '#runner/executors';
import type { Finding, Machine } from '../check.js';

export type AgentOf<Name> = Extract<AgentConfig, { executor: Name }>;

/** What preflight knows of one executor. */
export interface AgentCheck<Agent> {
  check(agent: Agent, subject: string, machine: Machine): Promise<Finding | Finding[]>;
  /** The folder that it works in, or a phrase for it. Undefined when that is unknown, or its own. */
  workingFolder(agent: Agent, machine: Machine): string | undefined;
  /** Names the setting that chooses that folder. */
  workingFolderSetting: string;
}

export const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

export const canonical = (path: string) => (isFolder(path) ? realpathSync.native(path) : resolve(path));
