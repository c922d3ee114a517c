import { RE2JS } from 're2js';
import { ignoreStatus, inPath } from '#sources/port';
import { ifAvailable, type GiteaApi } from '../gitea-api.js';
import { isFromBranch, readOpenPulls } from '../gitea-code.js';
import type { Branch } from '../gitea-shapes.js';

export const readBranch = (api: GiteaApi, name: string) => api.find<Branch>(`branches/${inPath(name)}`);

export const readBranchTip = async (api: GiteaApi, name: string) => (await readBranch(api, name))?.commit.id ?? null;

export async function readBehindBy(api: GiteaApi, baseSha: string, headSha: string): Promise<number> {
  const path = `${api.repo}/commits?sha=${baseSha}&not=${headSha}&limit=1&stat=false&files=false&verification=false`;
  const { total, data } = await api.send<unknown[]>('GET', path);
  return total ?? data.length;
}

export interface BranchRules {
  /** Each is a name or a glob. */
  requiredChecks: string[];
  approvals: number;
  ignoresStaleApprovals: boolean;
  mustBeUpToDate: boolean;
}

/** Only an administrator may read a whole rule. For anyone else, a protected branch is taken to demand an up-to-date head. */
export async function readBranchRules(api: GiteaApi, name: string): Promise<BranchRules> {
  const branch = await readBranch(api, name);
  const ruleName = branch?.effective_branch_protection_name;
  const rule = ruleName
    ? await api
        .get<{ block_on_outdated_branch: boolean; ignore_stale_approvals: boolean }>(
          `${api.repo}/branch_protections/${encodeURIComponent(ruleName)}`,
        )
        .catch(ifAvailable)
    : undefined;
  return {
    requiredChecks: (branch?.enable_status_check && branch.status_check_contexts) || [],
    approvals: branch?.required_approvals ?? 0,
    ignoresStaleApprovals: rule?.ignore_stale_approvals ?? false,
    mustBeUpToDate: rule?.block_on_outdated_branch ?? !!branch?.protected,
  };
}

/** In Gitea's patterns for checks, `*` also matches a slash. */
export function matchesPattern(name: string, pattern: string): boolean {
  const source = pattern.replace(/\\.|\[[^\]]+\]|\{[^{}]*\}|\*+|[^\w\s]/g, (part) => {
    if (part.startsWith('*')) return '.*';
    if (part === '?') return '.';
    if (part.length === 1 || part.startsWith('\\')) return RE2JS.quote(part.at(-1)!);
    if (part.startsWith('[')) return part.replace('[!', '[^');
    return `(?:${part
      .slice(1, -1)
      .split(',')
      .map((choice) => RE2JS.quote(choice).replaceAll('\\*', '.*'))
      .join('|')})`;
  });
  try {
    return RE2JS.matches(source, name);
  } catch {
    // Gitea too passes over a pattern that it cannot read.
    return true;
  }
}

export async function readPullsInto(api: GiteaApi, branch: string): Promise<number[]> {
  return (await readOpenPulls(api)).filter(({ base }) => base.label === branch).map(({ number }) => number);
}

export async function deleteBranch(api: GiteaApi, branch: string, sha: string, signal?: AbortSignal) {
  const { default_branch: defaultBranch } = await api.locate(signal);
  const isNeeded = (await readOpenPulls(api)).some((pull) => pull.base.label === branch || isFromBranch(pull, branch));
  if (branch === defaultBranch || isNeeded) return 'in-use';
  // The tip is read last, since the request that deletes cannot name the commit that it expects.
  const tip = await readBranchTip(api, branch);
  if (tip && tip !== sha) return 'moved';
  if (tip) await api.write('DELETE', `branches/${inPath(branch)}`, undefined, signal).catch(ignoreStatus(404));
  return 'deleted';
}
