import { randomBytes } from 'node:crypto';
import { eventually } from './eventually.js';

/** One server serves the whole test run. `global-setup.js` starts it when TEST_GITEA is set. */
const SERVER = JSON.parse(process.env.TEST_GITEA_SERVER ?? 'null');

export const describeWithGitea = SERVER ? describe : describe.skip;

export const GITEA_URL = SERVER?.url;
export const GITEA_API = `${GITEA_URL}/api/v1`;

/** What the docs tell people to give Parallax's token. */
export const PARALLAX_SCOPES = ['write:issue', 'write:repository', 'read:organization', 'read:user'];

/** The accounts that each new repository has, by role. Only the maintainer owns the organization, and the stranger has no role. */
export const ROLES = { maintainer: 'ada', collaborator: 'bob', stranger: 'eve', ci: 'ci', product: 'parallax' };

const PASSWORD = 'password-of-a-test';
const unique = () => randomBytes(4).toString('hex');

/** Returns the answer's JSON or text. Throws with `status` unless it succeeded. */
async function request(authorization, method, path, body) {
  const isJson = body && !(body instanceof FormData);
  const response = await fetch(GITEA_API + path, {
    method,
    headers: { authorization, ...(isJson && { 'content-type': 'application/json' }) },
    body: isJson ? JSON.stringify(body) : body,
  });
  const { ok, status, headers } = response;
  const text = await response.text();
  if (!ok) throw Object.assign(new Error(`Gitea answered ${status} to ${method} ${path}: ${text}`), { status });
  return text && headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
}

/** Acts as the site's administrator. */
export const asAdmin = (method, path, body = undefined) => request(`token ${SERVER.adminToken}`, method, path, body);

/** A new token of that account, which is made if no test has made it yet. */
export async function newToken(login, scopes = ['all']) {
  const user = { username: login, email: `${login}@example.com`, password: PASSWORD, must_change_password: false };
  // Another worker may be making the same account, and then this one's attempt fails.
  await eventually(() => asAdmin('GET', `/users/${login}`).catch(() => asAdmin('POST', '/admin/users', user)));
  const basic = `Basic ${btoa(`${login}:${PASSWORD}`)}`;
  return (await request(basic, 'POST', `/users/${login}/tokens`, { name: unique(), scopes })).sha1;
}

const tokens = new Map();

/** The same token at every call. The product's has only the documented scopes. */
export function tokenOf(login) {
  if (!tokens.has(login)) tokens.set(login, newToken(login, login === ROLES.product ? PARALLAX_SCOPES : undefined));
  return tokens.get(login);
}

/** Calls the API as that account. */
export const callAs = async (login, method, path, body = undefined) =>
  request(`token ${await tokenOf(login)}`, method, path, body);

/** Resolves once Gitea has passed every push so far on to the pull requests. It may still be checking them for conflicts. */
export function pushesHandled() {
  return eventually(async () => {
    const headers = { 'x-gitea-internal-auth': `Bearer ${SERVER.internalToken}` };
    const response = await fetch(`${GITEA_URL}/api/internal/manager/processes?stacktraces=true`, { headers });
    // No API shows this work, so the server's own list of what it is running is read.
    const stacks = await response.text();
    expect(stacks).toContain('private.Processes');
    expect(stacks.match(/services\/(pull\.(AddTestPullRequestTask|Update|Merge)|repository\.pushUpdates)/)).toBeNull();
  });
}

/** Resolves once Gitea's clock, which counts whole seconds, has moved on. */
export async function nextSecond() {
  const clock = async () => (await fetch(`${GITEA_API}/version`, { method: 'HEAD' })).headers.get('date');
  const before = await clock();
  await eventually(async () => expect(await clock()).not.toBe(before));
}

const REVIEW_EVENTS = { approved: 'APPROVED', 'changes-requested': 'REQUEST_CHANGES', commented: 'COMMENT' };
const STATUS_STATES = { pending: 'pending', passed: 'success', failed: 'failure' };

/** A repository in an organization of its own. Nothing here goes through Parallax. `by` is a login, and the maintainer unless given. */
export class GiteaRepository {
  /** Without `hasCode` it has no commit, which is cheaper and enough for issues. With it, `main` has a README. */
  static async create({ name = 'shop', isPrivate = false, hasCode = false } = {}) {
    const repo = Object.assign(new GiteaRepository(), { owner: `acme-${unique()}`, name });
    await callAs(ROLES.maintainer, 'POST', '/orgs', { username: repo.owner });
    const fields = { name, private: isPrivate, auto_init: hasCode, default_branch: 'main' };
    await callAs(ROLES.maintainer, 'POST', `/orgs/${repo.owner}/repos`, fields);
    for (const login of [ROLES.collaborator, ROLES.ci, ROLES.product]) await repo.grant(login, 'write');
    await (isPrivate ? repo.grant(ROLES.stranger, 'read') : tokenOf(ROLES.stranger));
    repo.token = await tokenOf(ROLES.product);
    return repo;
  }

  get slug() {
    return `${this.owner}/${this.name}`;
  }

  /** A project's entry for the config file or the API. */
  project(fields = {}) {
    const filters = { owner: this.owner, repo: this.name };
    return { id: this.owner, provider: 'gitea', apiUrl: GITEA_API, filters, token: this.token, ...fields };
  }

  /** A URL for git, which pushes as the product's account. */
  get remote() {
    return `${GITEA_URL.replace('://', `://${ROLES.product}:${this.token}@`)}/${this.slug}.git`;
  }

  /** Calls the API below the repository. */
  call(method, path, body = undefined, by = ROLES.maintainer) {
    return callAs(by, method, `/repos/${this.slug}${path}`, body);
  }

  /** Makes the account a collaborator: `read`, `write` or `admin`. */
  async grant(login, permission) {
    await tokenOf(login);
    await this.call('PUT', `/collaborators/${login}`, { permission });
  }

  /** `access` is the team's level on code, issues and pull requests. */
  async addTeam(name, access, members) {
    const units = Object.fromEntries(['repo.code', 'repo.issues', 'repo.pulls'].map((unit) => [unit, access]));
    const fields = { name, permission: 'read', units_map: units, includes_all_repositories: true };
    const { id } = await callAs(ROLES.maintainer, 'POST', `/orgs/${this.owner}/teams`, fields);
    for (const login of members) {
      await tokenOf(login);
      await callAs(ROLES.maintainer, 'PUT', `/teams/${id}/members/${login}`);
    }
  }

  addWebhook({ url, secret, contentType = 'json' }) {
    const events = ['push', 'create', 'delete', 'issues', 'pull_request', 'status'];
    const config = { url, secret, content_type: contentType };
    return this.call('POST', '/hooks', { type: 'gitea', active: true, events, config });
  }

  createLabel(name, { exclusive = false, inOrganization = false } = {}) {
    const path = inOrganization ? `/orgs/${this.owner}/labels` : `/repos/${this.slug}/labels`;
    return callAs(ROLES.maintainer, 'POST', path, { name, exclusive, color: '#336699' });
  }

  /** Makes the label if neither the repository nor its organization has it. */
  async labelId(name) {
    const ofOrganization = await callAs(ROLES.maintainer, 'GET', `/orgs/${this.owner}/labels`);
    const known = [...(await this.call('GET', '/labels')), ...ofOrganization];
    return (known.find((label) => label.name === name) ?? (await this.createLabel(name))).id;
  }

  /** Returns its number. Gitea ignores a stranger's labels. */
  async openIssue({ title = 'An issue', body = '', labels = [], by = undefined } = {}) {
    const ids = [];
    for (const name of labels) ids.push(await this.labelId(name));
    return (await this.call('POST', '/issues', { title, body, labels: ids }, by)).number;
  }

  /** Returns its number. */
  async openPull({ branch, base = 'main', title = branch, body = '', by = undefined }) {
    return (await this.call('POST', '/pulls', { head: branch, base, title, body }, by)).number;
  }

  /** Changes `title`, `body`, `state` or `assignees`. */
  edit(number, fields, by = undefined) {
    return this.call('PATCH', `/issues/${number}`, fields, by);
  }

  async addLabel(number, name, by = undefined) {
    await this.call('POST', `/issues/${number}/labels`, { labels: [await this.labelId(name)] }, by);
  }

  async removeLabel(number, name, by = undefined) {
    await this.call('DELETE', `/issues/${number}/labels/${await this.labelId(name)}`, undefined, by);
  }

  /** Sorted. */
  async labelsOn(number) {
    return (await this.call('GET', `/issues/${number}/labels`)).map(({ name }) => name).sort();
  }

  comment(number, body, by = undefined) {
    return this.call('POST', `/issues/${number}/comments`, { body }, by);
  }

  /** As they are stored, hidden marks included. */
  async comments(number) {
    return (await this.call('GET', `/issues/${number}/comments`)).map(({ user, body }) => ({
      author: user.login,
      body,
    }));
  }

  requestReview(number, login, by = undefined) {
    return this.call('POST', `/pulls/${number}/requested_reviewers`, { reviewers: [login] }, by);
  }

  /** Submits a review, with whatever its author has drafted. `comments` are `{path, line, body}`. */
  review(number, { verdict, body = '', comments = [], by = undefined }) {
    const onLines = comments.map(({ path, line, body }) => ({ path, new_position: line, body }));
    const event = REVIEW_EVENTS[verdict] ?? 'PENDING';
    return this.call('POST', `/pulls/${number}/reviews`, { event, body, comments: onLines }, by);
  }

  /** CI reports `pending`, `passed` or `failed` on a commit. */
  report(sha, { name, status, description = '' }) {
    return this.call(
      'POST',
      `/statuses/${sha}`,
      { context: name, state: STATUS_STATES[status], description },
      ROLES.ci,
    );
  }

  /** Undefined when the branch has no such file. */
  fileAt(branch, path) {
    return this.call('GET', `/raw/${path}?ref=${encodeURIComponent(branch)}`).catch(unlessMissing);
  }

  /** Commits text by path, or null to remove a file. A new branch starts at `from`. Returns the commit. */
  async push(branch, files, { by = ROLES.maintainer, author = by, from = 'main' } = {}) {
    const start = (await this.call('GET', `/branches/${branch}`, undefined, by).catch(unlessMissing)) ? branch : from;
    const { tree } = await this.call('GET', `/git/trees/${encodeURIComponent(start)}?recursive=true`, undefined, by);
    const changes = Object.entries(files).map(([path, text]) => {
      const sha = tree.find((entry) => entry.path === path)?.sha;
      const operation = text === null ? 'delete' : sha ? 'update' : 'create';
      return { path, sha, operation, content: Buffer.from(text ?? '').toString('base64') };
    });
    const named = { name: author, email: `${author}@example.com` };
    const fields = { branch: start, new_branch: branch, files: changes, author: named, committer: named };
    const { commit } = await this.call('POST', '/contents', { ...fields, message: 'Change' }, by);
    await pushesHandled();
    return commit.sha;
  }

  async rename(name) {
    await this.call('PATCH', '', { name });
    this.name = name;
  }

  /** Moves it to a new organization of the maintainer's. */
  async transfer() {
    const owner = `acme-${unique()}`;
    await callAs(ROLES.maintainer, 'POST', '/orgs', { username: owner });
    await this.call('POST', '/transfer', { new_owner: owner });
    this.owner = owner;
  }
}

function unlessMissing(error) {
  if (error.status !== 404) throw error;
  return undefined;
}
