import { randomBytes } from 'node:crypto';
import { clipToLine, fetchFailureOf } from '#rules';
import type { RealServer } from './tracker.js';

const TIMEOUT_MS = 60_000;

const ADVICE: Record<number, string> = {
  401: ' Check the token.',
  403: ' The token needs the scopes write:user, write:repository and write:issue, and its account must be allowed a new repository.',
};

interface Repository {
  id: number;
  name: string;
  owner: { login: string };
  html_url: string;
}

async function call<Data>({ apiUrl, token }: RealServer, method: string, path: string, body?: object): Promise<Data> {
  const request = `${method} ${path.replace(/\?.*/, '')}`;
  const response = await fetch(apiUrl + path, {
    method,
    headers: { authorization: `token ${token}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
    // A redirect could lead to a repository that the drill did not make.
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: unknown) => {
    throw new Error(`Cannot reach Gitea at ${apiUrl} (${request}): ${fetchFailureOf(error)}`);
  });
  const { ok, status, headers } = response;
  const text = await response.text();
  if (ok && (!text || headers.get('content-type')?.includes('json'))) return JSON.parse(text || 'null') as Data;
  throw new Error(`Gitea answered ${status} to ${request}: ${clipToLine(text, 200)}${ADVICE[status] ?? ''}`);
}

/** A private repository of the token's account. The only way to get one is to create it, so none that existed is ever touched. */
export class GiteaRepository {
  private constructor(
    private readonly server: RealServer,
    private shown: Repository,
  ) {}

  static newName(): string {
    return `parallax-drill-${randomBytes(6).toString('hex')}`;
  }

  /** Gitea refuses a name that is taken. */
  static async create(server: RealServer, name = GiteaRepository.newName()): Promise<GiteaRepository> {
    const fields = { name, private: true, description: 'Made by parallax drill. It can be deleted.' };
    return new GiteaRepository(server, await call<Repository>(server, 'POST', '/user/repos', fields));
  }

  get id(): number {
    return this.shown.id;
  }

  get owner(): string {
    return this.shown.owner.login;
  }

  get name(): string {
    return this.shown.name;
  }

  get url(): string {
    return this.shown.html_url;
  }

  /** `path` is below the repository. */
  call<Data>(method: string, path: string, body?: object): Promise<Data> {
    return call(this.server, method, `/repos/${this.owner}/${this.name}${path}`, body);
  }

  async rename(name: string): Promise<void> {
    this.shown = await this.call<Repository>('PATCH', '', { name });
  }

  /** Its name is looked up by its id first, in case somebody has given that name to another repository. */
  async delete(): Promise<void> {
    this.shown = await call<Repository>(this.server, 'GET', `/repositories/${this.id}`);
    await this.call('DELETE', '');
  }
}
