import { setTimeout as sleep } from 'node:timers/promises';
import { readSettings, SetupError } from '#platform/config';
import {
  createParallax,
  followChannel,
  followRun,
  isStaleCopy,
  ParallaxError,
  type ChannelStreamEventDto,
  type ListenOptions,
  type Parallax,
  type RunStreamEventDto,
} from '#sdk';
import { showAsRunning } from '../audit/live-view.js';
import { spareHttpParser } from '../engine.js';
import { dataDirVariable, spellWith, type Spell } from '../invocation.js';
import { findLogin, type Login } from './login.js';
import { Output } from './output.js';

const ANSWER_WITHIN_MS = 30_000;
const RETRY_EVERY_MS = 500;

/** A server that accepts connections and then says nothing must not hang a script. */
function withDeadlines(api: Parallax): Parallax {
  return new Proxy(api, {
    get(target, name) {
      const call = Reflect.get(target, name) as (options: object) => unknown;
      return (options?: object) => call.call(target, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS), ...options });
    },
  });
}

/** An answer that is cut off in mid-body surfaces as fetch's own TypeError. */
export function isOutage(error: unknown): boolean {
  return error instanceof ParallaxError ? (error.status ?? 500) >= 500 : error instanceof TypeError;
}

/** All that a client verb needs. It is handed to the verb, so the verb's own file imports nothing heavy. */
export class Session {
  readonly api: Parallax;
  readonly out: Output;
  readonly spell: Spell;
  readonly login: Login;

  constructor(json: boolean) {
    // Only the client's variables: a DATABASE_URL that belongs to some other program is no reason to fail.
    const { PARALLAX_DATA_DIR, PARALLAX_API_URL, PARALLAX_API_KEY, PARALLAX_HOST, PARALLAX_PORT } = process.env;
    const settings = readSettings({
      PARALLAX_DATA_DIR,
      PARALLAX_API_URL,
      PARALLAX_API_KEY,
      PARALLAX_HOST,
      PARALLAX_PORT,
    });
    this.out = new Output(json);
    this.spell = spellWith(dataDirVariable(settings.dataDir));
    this.login = findLogin(settings, this.spell);
    spareHttpParser();
    this.api = withDeadlines(createParallax({ baseUrl: this.login.apiUrl, apiKey: this.login.apiKey }));
    if (this.login.keySource !== 'run') showAsRunning(this.api);
  }

  /** Repeats a read for as long as the server is away, so that following a run outlives a restart. */
  async patiently<T>(read: () => Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      try {
        const value = await read();
        if (attempt) this.tellContact(true);
        return value;
      } catch (error) {
        if (!isOutage(error)) throw error;
        if (!attempt) this.tellContact(false);
        await sleep(RETRY_EVERY_MS);
      }
    }
  }

  /** A run's transcript and state until it ends, across restarts of the server. */
  follow(runId: string, signal?: AbortSignal): AsyncGenerator<RunStreamEventDto> {
    return followRun(this.api, runId, { signal, onConnection: (isBack) => this.tellContact(isBack) });
  }

  /** A channel's messages, across restarts of the server. */
  listen(channel: string, options: ListenOptions): AsyncGenerator<ChannelStreamEventDto> {
    return followChannel(this.api, channel, { ...options, onConnection: (isBack) => this.tellContact(isBack) });
  }

  private tellContact(isBack: boolean): void {
    this.out.note(isBack ? 'The server is back.' : `The server at ${this.login.apiUrl} is away. Waiting for it.`);
  }

  /** Adds what only the client knows: which key it used, and what to do next. */
  withAdvice(error: unknown): unknown {
    if (!(error instanceof ParallaxError)) return error;
    if (error.code === 'unreachable') return new SetupError(`${error.message} Is it running?`);
    if (isStaleCopy(error)) return new Error(`${error.message} Nothing was saved. Run the command again.`);
    if (error.code === 'wrong_kind_of_answer') {
      return new Error(`${error.message} "approve" gives a choice, and "answer" gives words.`);
    }
    if (error.code !== 'invalid_key' || this.login.keySource === 'run') return error;
    const refused = `The server at ${this.login.apiUrl} does not know the`;
    return new SetupError(
      this.login.keySource === 'environment'
        ? `${refused} key in PARALLAX_API_KEY, or has revoked it.`
        : `${refused} saved key, or has revoked it. Set PARALLAX_API_KEY, or make a new one:\n  ${this.spell('org recover')}`,
    );
  }
}
