import type { Settings } from '#platform/config';
import type { FollowSettings } from '#rules';
import type { Isolation } from '#runner/processes';
import type { Mode } from '../lifecycle/mode.js';
import type { ConfigDraft } from './config-draft.js';
import type { Dialogue } from './dialogue.js';

/** Each source adds flags of its own, which `flagIn` reads. */
export interface InitOptions {
  yes?: boolean;
  mode?: Mode;
  config?: string;
  server?: string;
  runnerKey?: string;
  userKey?: string;
  name?: string;
  hermes?: boolean;
  hermesHome?: string;
  hermesUrl?: string;
  profile?: string[];
  cli?: string[] | false;
  useApiKey?: boolean;
  codexNetwork?: boolean;
  checkout?: string;
  setup?: string;
  gate?: Record<string, string>;
  /** False for `--no-lanes`. */
  lanes?: boolean;
  /** False for `--no-route`. */
  route?: boolean;
  label?: string;
  merge?: FollowSettings['merge'];
  template?: string;
  set?: Record<string, string>;
}

/** The repository that this `init` is about. */
export interface Checkout {
  name: string;
  path: string;
  /** Its place among the config's repositories. */
  index: number;
}

/** What each step of `init` works with. A question that a flag has answered is not asked. */
export interface Setup {
  mode: Mode;
  options: InitOptions;
  settings: Settings;
  dialogue: Dialogue;
  draft: ConfigDraft;
  isolation: Isolation;
  /** The agents that were found on this machine, and are not in the config. */
  leftOut: Set<string>;
  /** The clone that `init` was run in, if agents may be meant to work on it. */
  clone: string | undefined;
  /** Whether the config had agents before this `init`. */
  hadAgents: boolean;
}
