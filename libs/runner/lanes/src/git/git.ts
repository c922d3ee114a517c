import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '#rules';
import { keepTail } from '#runner/executors';
import { RUN_ID_VARIABLE } from '#runner/processes';
import { LaneError } from '../errors.js';

const MOST_BYTES = 64 * 1024 * 1024;
const TIMEOUT_MS = 15 * 60_000;
const ERROR_CHARACTERS = 1500;

/** These settings override the user's and the agent's git config in every call. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.askPass=',
  'core.quotePath=false',
  'core.sparseCheckout=false',
  'core.splitIndex=false',
  'core.untrackedCache=false',
  'log.showSignature=false',
  'merge.verifySignatures=false',
  'rebase.autoSquash=false',
  'rebase.updateRefs=false',
  'rerere.enabled=false',
  'submodule.recurse=false',
  'lfs.allowIncompletePush=false',
  'gc.auto=0',
  'maintenance.auto=false',
].flatMap((setting) => ['-c', setting]);

export const OUR_IDENTITY = {
  GIT_AUTHOR_NAME: 'Parallax',
  GIT_AUTHOR_EMAIL: 'parallax@localhost',
  GIT_COMMITTER_NAME: 'Parallax',
  GIT_COMMITTER_EMAIL: 'parallax@localhost',
};

const VARIABLES = {
  ...OUR_IDENTITY,
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_GRAFT_FILE: '/dev/null/none',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  GIT_EDITOR: 'true',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  LC_ALL: 'C',
};

const NOT_INHERITED = /^(GIT_.*|SSH_ASKPASS|PARALLAX_.*|DATABASE_URL|REDIS_URL)$/;

/** Our own git calls have a mark of their own, so that the end of an agent spares an ssh connection that runs share. */
export const gitCallsOf = (runId: string) => `${runId}/git`;

interface Options {
  input?: string;
  env?: Record<string, string>;
  /** Ends the call, which then throws. */
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Ends the call once it has said this much, which then counts as a success. */
  cutAtBytes?: number;
  /** Takes the output as it comes, which is then not kept, and has no limit. */
  onOutput?: (chunk: Buffer) => void;
}

export interface GitAnswer {
  code: number | null;
  stdout: string;
  /** The end of stderr, without the credentials of any URL. */
  problem: string;
  isCut: boolean;
}

/** Git in one folder. Callers pass only object ids, full ref names, or text that follows `--`. */
export class Git {
  /** Pairs of a commit and one of its ancestors. Such a fact never changes, so git is asked once. */
  private readonly ancestry = new Set<string>();
  private readonly outputs = new Map<string, string>();

  /** With `runId`, a later runner can find a call that outlived this one. */
  constructor(
    readonly folder: string,
    readonly runId?: string,
    private readonly variables: Record<string, string> = {},
  ) {}

  /** Returns git in another folder. Every call there gets the `variables`. */
  at(folder: string, variables?: Record<string, string>): Git {
    return new Git(folder, this.runId, variables);
  }

  /** Returns the output without its last line break. Throws unless the call succeeds. */
  async run(args: string[], options?: Options): Promise<string> {
    const answer = await this.attempt(args, options);
    if (answer.code !== 0) throw this.failure(args, answer);
    return answer.stdout.replace(/\n$/, '');
  }

  /** For calls that say "no" with exit code 1, which gives undefined. */
  async ask(args: string[], options?: Options): Promise<string | undefined> {
    const answer = await this.attempt(args, options);
    if (answer.code !== 0 && answer.code !== 1) throw this.failure(args, answer);
    return answer.code === 0 ? answer.stdout.replace(/\n$/, '') : undefined;
  }

  async lines(args: string[], options?: Options): Promise<string[]> {
    return (await this.run(args, options)).split(args.includes('-z') ? '\0' : '\n').filter(Boolean);
  }

  commitOf(name: string): Promise<string | undefined> {
    return this.ask(['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`]);
  }

  /** Resolves several refs in one call. A ref that does not exist gives undefined. */
  async commitsOf(...names: string[]): Promise<(string | undefined)[]> {
    const input = names.map((name) => `${name}^{commit}\n`).join('');
    const lines = await this.lines(['cat-file', '--batch-check=%(objectname)'], { input });
    return lines.map((line) => (line.includes(' ') ? undefined : line));
  }

  /** The entries of a `-z` call that depends only on object ids, and so is made once. */
  async cachedEntries(args: string[]): Promise<string[]> {
    const key = args.join('\0');
    if (!this.outputs.has(key)) this.outputs.set(key, await this.run(args));
    return this.outputs.get(key)!.split('\0').filter(Boolean);
  }

  /** This and `mergeBase` take only object ids. */
  async contains(commit: string, ancestor: string): Promise<boolean> {
    if (commit === ancestor || this.ancestry.has(commit + ancestor)) return true;
    const isAncestor = (await this.ask(['merge-base', '--is-ancestor', ancestor, commit])) !== undefined;
    if (isAncestor) this.ancestry.add(commit + ancestor);
    return isAncestor;
  }

  async mergeBase(commit: string, other: string): Promise<string | undefined> {
    if (commit === other || this.ancestry.has(commit + other)) return other;
    const shared = await this.ask(['merge-base', commit, other]);
    if (shared) this.ancestry.add(commit + shared).add(other + shared);
    return shared;
  }

  async isBranchName(name: string): Promise<boolean> {
    return (await this.ask(['check-ref-format', `refs/heads/${name}`])) !== undefined;
  }

  /** Updates all of the refs or none. Each line is a command of `git update-ref --stdin`. */
  async updateRefs(...commands: string[]): Promise<void> {
    await this.run(['update-ref', '--no-deref', '-m', 'parallax', '--stdin'], { input: `${commands.join('\n')}\n` });
  }

  async attempt(args: string[], options: Options = {}): Promise<GitAnswer> {
    const { input, signal, timeoutMs = TIMEOUT_MS, cutAtBytes, onOutput } = options;
    signal?.throwIfAborted();
    // A session of its own has no terminal for ssh to prompt on, and can be ended with its helpers.
    const child = spawn('git', [...SETTINGS, ...args], {
      cwd: this.folder,
      env: this.environment(options),
      detached: true,
    });
    const chunks: Buffer[] = [];
    let [bytes, stderr, isCut] = [0, '', false];
    const end = (why = '') => {
      stderr += why;
      try {
        process.kill(-child.pid!, 'SIGTERM');
      } catch {
        // It has just ended by itself.
      }
      for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
    };
    const abort = () => end();
    const timer = setTimeout(end, timeoutMs, `It did not end within ${timeoutMs / 1000} s.`);
    signal?.addEventListener('abort', abort);
    try {
      const code = await new Promise<number | null>((resolve, reject) => {
        child.once('error', reject).once('close', resolve);
        child.stdin.on('error', () => undefined).end(input);
        child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-64_000)));
        child.stdout.on('data', (chunk: Buffer) => {
          if (onOutput) return onOutput(chunk);
          chunks.push(chunk);
          isCut = (bytes += chunk.length) > (cutAtBytes ?? MOST_BYTES);
          if (isCut) end('Its output is too long.');
        });
      }).catch((error: unknown) => {
        const cause = existsSync(this.folder) ? `${messageOf(error)}. Is git installed?` : 'there is no such folder.';
        throw new LaneError(`Could not run git in ${this.folder}: ${cause}`);
      });
      signal?.throwIfAborted();
      const stdout = Buffer.concat(chunks).subarray(0, cutAtBytes).toString();
      const problem = keepTail(stderr.replace(/(?<=:\/\/)[^/@\s]+@/g, '').trim(), ERROR_CHARACTERS);
      return { code: isCut ? (cutAtBytes ? 0 : null) : code, stdout, problem, isCut };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }

  failure(args: string[], { problem, code }: GitAnswer): LaneError {
    const verb = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
    return new LaneError(`git ${verb} failed in ${this.folder}: ${problem || `exit code ${code}`}`);
  }

  private environment({ env }: Options): NodeJS.ProcessEnv {
    return {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name))),
      ...VARIABLES,
      // A worktree that has lost its `.git` must not be taken for part of a repository above it.
      GIT_CEILING_DIRECTORIES: dirname(this.folder),
      [RUN_ID_VARIABLE]: this.runId && gitCallsOf(this.runId),
      ...this.variables,
      ...env,
    };
  }
}
