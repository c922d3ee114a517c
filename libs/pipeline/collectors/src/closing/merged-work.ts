import { Injectable } from '@nestjs/common';
import { Items, Projects, ProjectTrackers, repositoryOf, type ItemWrite, type StoredItem } from '#domain/projects';
import { Runs, type Run } from '#domain/runs';
import { citationsIn, normalizeName } from '#rules';
import { TrackerError } from '#sources/port';

/** How far our clock and the tracker's may differ. */
const CLOCK_SLACK_MS = 60_000;

/** Tells whether an item was closed because the work of its active run was merged. It may ask GitHub. */
@Injectable()
export class MergedWork {
  constructor(
    private readonly runs: Runs,
    private readonly items: Items,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
  ) {}

  async explains({ id }: StoredItem, closed: Pick<ItemWrite, 'snapshot' | 'authorship'>): Promise<boolean> {
    const main = (await this.runs.activeOn(id)).find(({ trigger }) => !trigger.parentRunId);
    if (!main) return false;
    const runs = await this.runs.onItemSince(id, main.createdAt);
    if (closed.snapshot.kind === 'pull_request') return isMergedWithWorkOf(runs, closed);
    for (const [repository, numbers] of await this.pullsOf(main.orgId, runs, closed.snapshot.repository))
      if (await this.isAnyMerged(main, runs, repository, numbers)) return true;
    return false;
  }

  /** The numbers of the pull requests that the runs opened or cite, by repository. */
  private async pullsOf(orgId: string, runs: Run[], home: string): Promise<Map<string, Set<number>>> {
    const opened = await this.items.pullsOpenedBy(
      orgId,
      runs.map(({ id }) => id),
    );
    const cited = runs
      .flatMap(({ findings, output }) => [findings?.pullRequest?.url, output])
      .flatMap((text) => citationsIn(text ?? ''))
      .filter((citation) => citation.kind === 'pull_request');
    const pulls = new Map<string, Set<number>>();
    for (const { repository = home, number } of [...opened, ...cited])
      pulls.set(normalizeName(repository), (pulls.get(normalizeName(repository)) ?? new Set<number>()).add(number));
    return pulls;
  }

  private async isAnyMerged(main: Run, runs: Run[], repository: string, numbers: Set<number>): Promise<boolean> {
    const project = (await this.projects.list(main.orgId)).find(
      (candidate) => candidate.provider === 'github' && normalizeName(repositoryOf(candidate) ?? '') === repository,
    );
    const code = project && (await this.trackers.connect(project)).tracker.code;
    for (const number of numbers) {
      const pull = await code?.pullRequest(number).catch(ignoreRefusal);
      if (pull?.state !== 'merged' || pull.updatedAt.getTime() < main.createdAt.getTime() - CLOCK_SLACK_MS) continue;
      const isTheirs = ({ agentLogin, findings }: Run) =>
        findings?.pullRequest?.number === number ||
        !agentLogin ||
        normalizeName(agentLogin) === normalizeName(pull.author);
      if (runs.some(isTheirs)) return true;
    }
    return false;
  }
}

/** A token that may not read pull requests must not keep the close from being stored. */
function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof TrackerError) || error.kind !== 'permanent') throw error;
}

/** For runs on a pull request: it was merged with a head that one of them pushed. */
function isMergedWithWorkOf(
  runs: Run[],
  { snapshot, authorship }: Pick<ItemWrite, 'snapshot' | 'authorship'>,
): boolean {
  const { isMerged, headSha } = snapshot;
  const hasPushedHead = ({ id, execution, findings }: Run) =>
    headSha !== execution.pullHead &&
    (findings?.lane ? findings.lane.commit === headSha : authorship?.facts.headSha?.run?.id === id);
  return isMerged && runs.some(hasPushedHead);
}
