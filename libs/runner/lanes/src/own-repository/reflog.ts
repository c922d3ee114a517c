import { join } from 'node:path';
import { readPlain, writePlain } from '../files.js';

interface Move {
  from: string;
  to: string;
  /** Git's words for it, such as `commit: Fix the total`. */
  why: string;
}

const LINE = /^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*\t?(.*)$/gm;
const READ = 'parallax: read up to here';
const MAKES_A_COMMIT = /^(commit|rebase|cherry-pick|revert|am|merge|pull)\b(?!.*(\(start\)|: fast-forward$))/i;

const isCommit = (id: string) => /[^0]/.test(id);

/** Where a lane's HEAD or branch has been. An agent can write this, so it only chooses among commits, which are then checked. */
export class Reflog {
  private constructor(
    private readonly path: string,
    private readonly text: string,
    private readonly moves: Move[],
  ) {}

  static async of(gitFolder: string, ref = 'HEAD'): Promise<Reflog> {
    const path = join(gitFolder, 'logs', ref);
    const text = (await readPlain(path)) ?? '';
    const moves = [...text.matchAll(LINE)].map(([, from = '', to = '', why = '']) => ({ from, to, why }));
    return new Reflog(path, text, moves);
  }

  private get unread(): Move[] {
    return this.moves.slice(this.moves.findLastIndex(({ why }) => why === READ) + 1);
  }

  /** False for a commit that was only fetched or looked at. */
  wasMadeHere(commit: string): boolean {
    return this.moves.some(({ to, why }) => to === commit && MAKES_A_COMMIT.test(why));
  }

  /** The lane's own commits that a reset or a checkout has moved away from. */
  commitsLeft(): string[] {
    const left = this.unread.filter(({ from, to, why }) => from !== to && /^(reset|checkout|branch):/.test(why));
    return [...new Set(left.map(({ from }) => from))].filter((commit) => this.wasMadeHere(commit));
  }

  newestFirst(): string[] {
    return this.moves
      .map(({ to }) => to)
      .filter(isCommit)
      .reverse();
  }

  lastCommit(): string | undefined {
    return this.unread.flatMap(({ from, to }) => [from, to]).findLast(isCommit);
  }

  /** Where the branch was when HEAD last left it. */
  lastCommitOn(branch: string): string | undefined {
    return this.unread.findLast(({ why }) => why.startsWith(`checkout: moving from ${branch} to `))?.from;
  }

  /** For a disarmed git folder. */
  async markRead(): Promise<void> {
    const at = this.lastCommit();
    const now = Math.floor(Date.now() / 1000);
    if (at)
      await writePlain(this.path, `${this.text}${at} ${at} Parallax <parallax@localhost> ${now} +0000\t${READ}\n`);
  }
}
