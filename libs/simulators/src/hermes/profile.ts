import type { HermesRun } from './run.js';
import { Session } from './session.js';

export interface ProfileOptions {
  apiKey: string;
  /** The LLM that serves a run which names none. */
  model?: string;
  provider?: string;
  /** Its `model_routes`: by alias, the LLM that serves a run which names that alias. */
  modelRoutes?: Record<string, string>;
  skills?: string[];
  /** The enabled toolsets. */
  toolsets?: string[];
}

export class Profile {
  readonly runs: HermesRun[] = [];
  readonly executing = new Set<HermesRun>();
  readonly sessions = new Map<string, Session>();

  constructor(
    readonly name: string,
    public options: ProfileOptions,
  ) {}

  /** The name that `/v1/models` lists first. It is not an LLM. */
  get alias(): string {
    return this.name === 'default' ? 'hermes-agent' : this.name;
  }

  /** The LLM that serves a run which names no model. */
  get llm(): { provider: string; model: string } {
    const { provider = 'openrouter', model = 'simulated/model' } = this.options;
    return { provider, model };
  }

  openSession(id: string): Session {
    const session = this.sessions.get(id) ?? new Session(id);
    this.sessions.set(id, session);
    return session;
  }
}
