import type { Settings } from '#platform/config';
import type { Route, Workflow } from '#rules';
import type { BeadsStoreConfig } from '#runner/core';
import type { AgentConfig } from '#runner/executors';
import type { RepositoryConfig } from '#runner/lanes';
import type { Isolation } from '#runner/processes';
import type { Parallax } from '#sdk';
import type { ProjectSpec } from '#sources/registry';
import type { HermesProfile } from '../finders/hermes-install.js';
import type { Spell } from '../invocation.js';
import type { Mode } from '../lifecycle/mode.js';
import type { ProcessRecord } from '../lifecycle/process-records.js';

export interface Finding {
  status: 'ok' | 'skipped' | 'warning' | 'failed';
  /** Such as `agent product`. */
  subject: string;
  detail: string;
  /** Every warning and failure has one. */
  fix?: string;
  /** Tells apart, for scripts, the ways in which one subject fails. */
  code?: string;
}

export const passed = (subject: string, detail: string): Finding => ({ status: 'ok', subject, detail });
export const skipped = (subject: string, detail: string): Finding => ({ status: 'skipped', subject, detail });
export const warning = (subject: string, detail: string, fix: string): Finding => ({
  status: 'warning',
  subject,
  detail,
  fix,
});
export const failed = (subject: string, detail: string, fix: string, code?: string): Finding => ({
  status: 'failed',
  subject,
  detail,
  fix,
  code,
});

/** This machine as a start would find it. A section that its mode does not read, or that is invalid, is undefined. */
export interface Machine {
  mode: Mode;
  settings: Settings;
  spell: Spell;
  /** As the runner would have it. */
  isolation: Isolation;
  /** Those of the config file. */
  secrets: string[];
  processes: ProcessRecord[];
  agents: AgentConfig[] | undefined;
  repositories: RepositoryConfig[] | undefined;
  beads: BeadsStoreConfig[] | undefined;
  projects: ProjectSpec[] | undefined;
  routes: Route[] | undefined;
  workflows: Workflow[] | undefined;
  hermesProfiles: HermesProfile[];
}

/** `api` is there when the server answers to a user key. A check changes nothing. */
export type Check = (machine: Machine, api: Parallax | undefined) => Finding[] | Promise<Finding[]>;
