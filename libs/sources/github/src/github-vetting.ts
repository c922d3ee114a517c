import { cleanText, type Item } from '#rules';
import { ignoreStatus, rememberingRoles, type BodyVersion, type Vetting } from '#sources/port';
import { ifAvailable, type GithubApi } from './github-api.js';
import { loginOf } from './github-graphql.js';
import type { Schemas } from './github-items.js';
import { BODY_EDITS } from './github-operations.js';

const TRUSTED_ROLES = ['triage', 'write', 'maintain', 'admin'];

interface EditsAnswer {
  repository?: {
    issueOrPullRequest?: {
      userContentEdits?: {
        nodes: { editedAt: string; editor?: { __typename: string; login: string }; diff?: string }[];
      };
    };
  };
}

export class GithubVetting implements Vetting {
  readonly isTrusted = rememberingRoles((login) => this.hasRole(login));

  constructor(private readonly api: GithubApi) {}

  /** Either field can show trust: `permission` reports the triage role as "read", and `role_name` may be a custom role. */
  private async hasRole(login: string): Promise<boolean> {
    const path = `${this.api.repo}/collaborators/${encodeURIComponent(login)}/permission`;
    // 404 is for a login that is no user. A 403 is about our token, and says nothing of this account.
    const access = (await this.api.get<Schemas['repository-collaborator-permission']>(path).catch(ignoreStatus(404)))
      ?.data;
    return [access?.role_name, access?.permission].some((role) => TRUSTED_ROLES.includes(role ?? ''));
  }

  /** Despite its name, `diff` holds a version's whole text. It is null for a version that its author has deleted. */
  async bodyVersions({ repository, number }: Item): Promise<BodyVersion[] | null> {
    const [owner, repo] = repository.split('/');
    const answer = await this.api.graphql<EditsAnswer>(BODY_EDITS.text, { owner, repo, number }).catch(ifAvailable);
    const edits = answer?.repository?.issueOrPullRequest?.userContentEdits?.nodes.toReversed();
    return (
      edits?.map(({ editedAt, editor, diff }) => ({
        at: new Date(editedAt),
        editor: editor ? loginOf(editor) : null,
        body: cleanText(diff ?? ''),
      })) ?? null
    );
  }

  async pushers(before: Item, after: Item) {
    const { api } = this;
    const ref = encodeURIComponent(`refs/heads/${after.headBranch}`);
    const activity = await api
      .get<Schemas['activity'][]>(`${api.repo}/activity?ref=${ref}&per_page=30`)
      .catch(ifAvailable);
    const pushes = activity?.data ?? [];
    const newest = pushes.findIndex((push) => push.after === after.headSha);
    if (newest >= 0) {
      const oldest = pushes.findIndex((push) => push.before === before.headSha);
      const logins = pushes.slice(newest, Math.max(newest, oldest) + 1).flatMap(({ actor }) => actor?.login ?? []);
      return { logins: [...new Set(logins)], proven: logins.length > 0 };
    }
    // A fork's pushes are not in this repository's activity.
    const commit = await api.get<Schemas['commit']>(`${api.repo}/commits/${after.headSha}`).catch(ifAvailable);
    const login = [commit?.data.committer?.login, commit?.data.author?.login].find(
      (name) => name && name !== 'web-flow',
    );
    return { logins: login ? [login] : [], proven: false };
  }
}
