import type { Settings } from '#platform/config';
import type { Route, Workflow } from '#rules';
import type { BeadsStoreConfig } from '#runner/core';
import type { AgentConfig } from '#runner/executors';
import type { RepositoryConfig } from '#runner/lanes';
import type { Isolation } from '#runner/processes';
import type { Parallax } from '#sdk';
import type { ProjectSpec } from '#sources/registry';
import type { HermesProfile } from '../finders/hermes-install.js';
import type { CommandLine } from '../invocation.js';
import type { Mode } from '../lifecycle/mode.js';
import type { ProcessRecord } from '../lifecycle/process-records.js';

export interface Finding {
  status: 'ok' | 'skipped' | 'warning' | 'failed';
  /** Such as `agent product`. */
  subject: string;
  detail: string;
  /** Every warning and failure has a fix. */
  fix?: string;
  /** Tells apart, for scripts, the ways in which one subject fails. */
  code?: string;
}

const findingOf =
  (status: Finding['status']) =>
  (subject: string, detail: string, fix?: string, code?: string): Finding => ({ status, subject, detail, fix, code });

export const passed: (subject: string, detail: string) => Finding = findingOf('ok');
export const skipped: typeof passed = findingOf('skipped');
export const warning: (subject: string, detail: string, fix: string) => Finding = findingOf('warning');
export const failed: (subject: string, detail: string, fix: string, code?: string) => Finding = findingOf('failed');

/** This machine as a start would find it. A section that its mode does not read, or that is invalid, is undefined. */
export interface Machine {
  mode: Mode;
  settings: Settings;
  commandLine: CommandLine;
  /** The isolation that the runner would use. */
  isolation: Isolation;
  /** The secrets in the config file. */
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

/** A check changes nothing. `api` is defined when the server accepts a user key. */
export type Check = (machine: Machine, api: Parallax | undefined) => Finding[] | Promise<Finding[]>;
