import { setTimeout as sleep } from 'node:timers/promises';
import { readSettings, SetupError } from '#platform/config';
import {
  createParallax,
  followChannel,
  followRun,
  isStaleCopy,
  ParallaxError,
  repositoryCalls,
  tokenCalls,
  type ChannelStreamEventDto,
  type ListenOptions,
  type Parallax,
  type RunStreamEventDto,
} from '#sdk';
import { showAsRunning } from '../audit/live-view.js';
import { spareHttpParser } from '../engine.js';
import { commandLineFor, onlyVariables, type CommandLine } from '../invocation.js';
import { findLogin, type Login } from './login.js';
import { Output } from './output.js';

const ANSWER_WITHIN_MS = 30_000;
const RETRY_EVERY_MS = 500;

/** A client reads no other variable, so a DATABASE_URL that belongs to some other program cannot make it fail. */
const CLIENT_VARIABLES = [
  'PARALLAX_DATA_DIR',
  'PARALLAX_API_URL',
  'PARALLAX_API_KEY',
  'PARALLAX_HOST',
  'PARALLAX_PORT',
];

export const clientSettings = () => readSettings(onlyVariables(...CLIENT_VARIABLES));

/** A server that accepts connections and then says nothing must not hang a script. */
function withDeadlines(api: Parallax): Parallax {
  return new Proxy(api, {
    get(target, name) {
      const call = Reflect.get(target, name) as (options: object) => unknown;
      return (options?: object) => call.call(target, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS), ...options });
    },
  });
}

/** Whether the server is down or restarting. An answer that is cut off arrives as fetch's own TypeError. */
export function isOutage(error: unknown): boolean {
  return error instanceof ParallaxError ? (error.status ?? 500) >= 500 : error instanceof TypeError;
}

/** All that a client verb needs. It is handed to the verb, so the verb's own file imports nothing heavy. */
export class Session {
  readonly api: Parallax;
  readonly out: Output;
  readonly commandLine: CommandLine;
  readonly login: Login;

  constructor(json = false) {
    const settings = clientSettings();
    this.out = new Output(json);
    this.commandLine = commandLineFor(settings.dataDir);
    this.login = findLogin(settings, this.commandLine);
    spareHttpParser();
    this.api = withDeadlines(createParallax({ baseUrl: this.login.apiUrl, apiKey: this.login.apiKey }));
    if (this.login.keySource !== 'run') showAsRunning(this.api);
  }

  tokenOf(provider: string) {
    return tokenCalls(this.api, provider);
  }

  repositoriesOn(provider: string) {
    return repositoryCalls(this.api, provider);
  }

  /** Repeats a read for as long as the server is away, so that following a run outlives a restart. */
  async retrying<T>(read: () => Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      try {
        const value = await read();
        if (attempt) this.noteConnection(true);
        return value;
      } catch (error) {
        if (!isOutage(error)) throw error;
        if (!attempt) this.noteConnection(false);
        await sleep(RETRY_EVERY_MS);
      }
    }
  }

  /** Streams a run's transcript and state until it ends, across restarts of the server. */
  follow(runId: string, signal?: AbortSignal): AsyncGenerator<RunStreamEventDto> {
    return followRun(this.api, runId, { signal, onConnection: (isBack) => this.noteConnection(isBack) });
  }

  /** Streams a channel's messages, across restarts of the server. */
  listen(channel: string, options: ListenOptions): AsyncGenerator<ChannelStreamEventDto> {
    return followChannel(this.api, channel, { ...options, onConnection: (isBack) => this.noteConnection(isBack) });
  }

  /** Makes Ctrl-C say that the work goes on, give the advice, and exit. */
  onInterrupt(activity: 'waiting' | 'following', advice: () => string): void {
    process.once('SIGINT', () => {
      this.out.note(`\nNo longer ${activity}, but the work goes on. ${advice()}`);
      process.exit(130);
    });
  }

  private noteConnection(isBack: boolean): void {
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
    if (error.code === 'last_admin') return new Error(`${error.message} Or add --force.`);
    if (this.login.keySource === 'personal' && ['invalid_key', 'key_expired'].includes(error.code ?? '')) {
      const why = error.code === 'key_expired' ? 'has expired' : 'was ended, or you were removed';
      return new SetupError(
        `Your session at ${this.login.apiUrl} ${why}. Sign in again:\n  ${this.commandLine('login')}`,
      );
    }
    if (error.code !== 'invalid_key' || this.login.keySource === 'run') return error;
    const refused = `The server at ${this.login.apiUrl} does not know the`;
    return new SetupError(
      this.login.keySource === 'environment'
        ? `${refused} key in PARALLAX_API_KEY, or has revoked it.`
        : `${refused} saved key, or has revoked it. Set PARALLAX_API_KEY, or make a new one:\n  ${this.commandLine('org recover')}`,
    );
  }
}
