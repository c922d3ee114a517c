import { Accounts } from './accounts.js';
import { Clock } from '../shared/clock.js';
import type { GithubRepo } from './repo.js';
import { Storage } from './storage.js';

/** What all the repositories of one simulator share. */
export class World {
  readonly clock = new Clock();
  readonly accounts = new Accounts(this.clock);
  readonly storage: Storage = new Storage(this);
  readonly reposById = new Map<number, GithubRepo>();
  /** `origin` and `apiUrl` are set once the simulator is listening. */
  origin = '';
  apiUrl = '';
  /** Former names stay, so that they can redirect. */
  private readonly reposByName = new Map<string, GithubRepo>();
  private lastId = 1000;

  nextId(): number {
    return ++this.lastId;
  }

  register(repo: GithubRepo): void {
    this.reposById.set(repo.id, repo);
    this.reposByName.set(repo.fullName.toLowerCase(), repo);
  }

  findRepo(fullName: string): GithubRepo | undefined {
    return this.reposByName.get(fullName.toLowerCase());
  }
}
