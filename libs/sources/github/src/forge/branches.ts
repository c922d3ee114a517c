import { ignoreStatus, inPath, type MergeMethod } from '#sources/port';
import { CONDITIONAL, ifAvailable, type GithubApi } from '../github-api.js';
import { findOpenPull } from '../github-code.js';
import type { GithubPull, Schemas } from '../github-items.js';

export async function readBranchTip(api: GithubApi, branch: string): Promise<string | null> {
  const ref = await api.find<Schemas['git-ref']>(`git/ref/heads/${inPath(branch)}`, CONDITIONAL);
  return ref?.object.sha ?? null;
}

/** The pull request's own `base.sha` can be stale, so the caller gives the base's real tip. */
export async function readBehindBy(api: GithubApi, baseSha: string, headSha: string): Promise<number> {
  const path = `${api.repo}/compare/${baseSha}...${headSha}?per_page=1`;
  return (await api.get<Schemas['commit-comparison']>(path, CONDITIONAL)).data.behind_by;
}

export interface BranchRules {
  requiredChecks: string[];
  mustBeUpToDate: boolean;
  forbiddenMethods: MergeMethod[];
}

export const MERGE_METHODS: MergeMethod[] = ['merge', 'squash', 'rebase'];

/** Joins a branch's classic protection and its rulesets, as far as they show without the Administration permission. */
export async function readBranchRules(api: GithubApi, name: string): Promise<BranchRules> {
  const branch = await api.find<Schemas['branch-with-protection']>(`branches/${inPath(name)}`, CONDITIONAL);
  const path = `${api.repo}/rules/branches/${inPath(name)}?per_page=100`;
  // A plan or a server without rulesets refuses this.
  const rulesets = await api.all<Schemas['repository-rule-detailed']>(path, undefined, CONDITIONAL).catch(ifAvailable);

  const classic = branch?.protection.required_status_checks;
  const required = new Set(classic?.enforcement_level === 'off' ? [] : classic?.contexts);
  const forbiddenMethods: MergeMethod[] = [];
  let mustBeUpToDate = classic?.strict ?? false;
  for (const rule of rulesets ?? []) {
    if (rule.type === 'required_linear_history') forbiddenMethods.push('merge');
    if (rule.type === 'pull_request') {
      const allowed = rule.parameters?.allowed_merge_methods ?? MERGE_METHODS;
      forbiddenMethods.push(...MERGE_METHODS.filter((method) => !allowed.includes(method)));
    }
    if (rule.type === 'required_status_checks' && rule.parameters) {
      for (const { context } of rule.parameters.required_status_checks) required.add(context);
      mustBeUpToDate ||= rule.parameters.strict_required_status_checks_policy;
    }
  }
  return { requiredChecks: [...required], mustBeUpToDate, forbiddenMethods };
}

export async function readPullsInto(api: GithubApi, branch: string): Promise<number[]> {
  const path = `${api.repo}/pulls?state=open&per_page=100&base=${encodeURIComponent(branch)}`;
  return (await api.all<GithubPull>(path)).map(({ number }) => number);
}

export async function deleteBranch(api: GithubApi, branch: string, sha: string, signal?: AbortSignal) {
  const { default_branch: defaultBranch } = await api.readRepository();
  if (branch === defaultBranch || (await findOpenPull(api, branch)) || (await readPullsInto(api, branch)).length)
    return 'in-use';
  // The tip is read last, since the request that deletes cannot name the commit that it expects.
  const tip = await readBranchTip(api, branch);
  if (tip && tip !== sha) return 'moved';
  if (!tip) return 'deleted';
  try {
    await api.send('DELETE', `${api.repo}/git/refs/heads/${inPath(branch)}`, { signal });
  } catch (error) {
    // GitHub answers 422 both for a protected branch and for one that it has just deleted by itself.
    ignoreStatus(404, 422)(error);
    if (await readBranchTip(api, branch)) throw error;
  }
  return 'deleted';
}
