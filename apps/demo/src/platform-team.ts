import { setTimeout as sleep } from 'node:timers/promises';
import type { GithubRepo, GithubSimulator, HermesRun } from '#simulators';
import { FIRST_CHORES, LATER_CHORES, PLATFORM_ID, type Chore } from './platform.js';

const QUICK_STEP_MS = 200;
const SLOW_STEP_MS = 6000;
const BETWEEN_CHORES_MS = 50_000;

/** Two rounds of the later chores take about a quarter of an hour. After that no more work is opened. */
const ROUNDS = 2;

/** The people who open the platform's work, and the agents who do it. */
export class PlatformTeam {
  readonly repo: GithubRepo;
  private readonly chores = new Map<number, Chore>();

  constructor(private readonly github: GithubSimulator) {
    this.repo = github.addRepo('acme', PLATFORM_ID);
  }

  /** Rejects when `signal` aborts. */
  async openWork(signal: AbortSignal): Promise<void> {
    FIRST_CHORES.forEach((chore) => this.open(chore));
    for (const chore of Array<Chore[]>(ROUNDS).fill(LATER_CHORES).flat()) {
      this.open(chore);
      await sleep(BETWEEN_CHORES_MS, undefined, { signal });
    }
  }

  /** Undefined for a run that is about none of its chores. */
  play(run: HermesRun): Promise<void> | undefined {
    const number = Number(new RegExp(`${this.repo.fullName}#(\\d+)`).exec(run.prompt)?.[1]);
    const chore = this.chores.get(number);
    return chore && this.work(run, chore, number);
  }

  private open(chore: Chore): void {
    const fields = { title: chore.title, body: `See \`${chore.file}\`.`, labels: [chore.label] };
    const { number } = chore.label === 'review' ? this.repo.openPull(fields) : this.repo.openIssue(fields);
    this.chores.set(number, chore);
    if (!chore.isLocked) return;
    const body = { message: 'The conversation is locked' };
    this.github.faults.add({ method: 'POST', path: `/${this.repo.name}/issues/${number}/comments`, status: 403, body });
  }

  private async work(run: HermesRun, chore: Chore, number: number): Promise<void> {
    const { label, file, result, fails } = chore;
    const steps = [
      ['I will read the change and its history first.', 'terminal', `git log --oneline -5 -- ${file}`],
      [`The part that matters is in \`${file}\`.`, 'read_file', file],
      ['Now what else depends on it.', 'terminal', `git grep -l ${file}`],
      ['The tests should tell me whether I am right.', 'terminal', 'npm test'],
    ] as const;
    for (const [thought, tool, input] of steps) {
      run.say(`${thought}\n\n`);
      run.useTool(tool, input);
      await sleep(FIRST_CHORES.includes(chore) ? QUICK_STEP_MS : SLOW_STEP_MS);
    }
    if (fails) return run.fail(result);

    const request = { command: `kubectl apply -f ${file}`, description: 'This changes production.' };
    const isRefused = label === 'deploy' && ['deny', 'timeout'].includes(await run.requestApproval(request));
    const answer = `PARALLAX_SUMMARY: ${isRefused ? 'The rollout was not approved, so nothing has changed.' : result}`;
    const tokens = 9000 + ((number * 7919) % 30_000);
    run.say(answer);
    run.complete(answer, {
      usage: { input_tokens: tokens, output_tokens: Math.round(tokens / 12) },
      costUsd: tokens / 200_000,
    });
  }
}
