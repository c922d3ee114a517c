import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import {
  Items,
  Projects,
  ProjectTrackers,
  watchedRepositories,
  type ItemWrite,
  type StoredItem,
} from '#domain/projects';
import { Runs, type Run } from '#domain/runs';
import { citationsIn, closestTo, endsInName, includesName, type Item } from '#rules';
import { TrackerError } from '#sources/port';

/** How far our clock and the tracker's may differ. */
const CLOCK_SLACK_MS = 60_000;

interface NamedPull {
  repository: string;
  number: number;
  /** Either of these tells the repository from one of the same name on another host. */
  remote?: string | undefined;
  projectId: string;
}

/** Tells whether an item was closed because the work of its active run was merged. It may ask the code's host. */
@Injectable()
export class MergedWork {
  constructor(
    private readonly runs: Runs,
    private readonly agents: Agents,
    private readonly items: Items,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
  ) {}

  async explains({ id }: StoredItem, closed: Pick<ItemWrite, 'snapshot' | 'authorship'>): Promise<boolean> {
    const main = (await this.runs.activeOn(id)).find(({ trigger }) => !trigger.parentRunId);
    if (!main) return false;
    const runs = await this.runs.onItemSince(id, main.createdAt);
    if (closed.snapshot.kind === 'pull_request') return isMergedWithWorkOf(runs, closed);
    for (const pull of await this.pullsOf(main.orgId, runs, closed.snapshot))
      if (await this.isMerged(main, runs, pull)) return true;
    return false;
  }

  /** The pull requests that the runs opened or cite, each once. */
  private async pullsOf(orgId: string, runs: Run[], home: Item): Promise<NamedPull[]> {
    const opened = await this.items.pullsOpenedBy(
      orgId,
      runs.map(({ id }) => id),
    );
    const cited = runs
      .flatMap(({ findings, output }) => [findings?.pullRequest?.url, output])
      .flatMap((text) => citationsIn(text ?? ''))
      .filter((citation) => citation.kind === 'pull_request')
      .map(({ repository = home.repository, number, remote }) => ({
        repository,
        number,
        remote,
        projectId: home.projectId,
      }));
    return [...new Map([...opened, ...cited].map((pull) => [JSON.stringify(pull), pull])).values()];
  }

  private async isMerged(
    main: Run,
    runs: Run[],
    { repository, number, remote, projectId }: NamedPull,
  ): Promise<boolean> {
    const watched = watchedRepositories(await this.projects.list(main.orgId), projectId);
    const [found] = closestTo(
      { remote },
      watched.filter(({ slug }) => endsInName(repository, slug)),
    );
    if (!found) return false;
    const pull = await (
      await this.trackers.connect(found.project)
    ).tracker.code
      ?.pullRequest(number)
      .catch(ignoreRefusal);
    if (pull?.state !== 'merged' || pull.updatedAt.getTime() < main.createdAt.getTime() - CLOCK_SLACK_MS) return false;
    for (const run of runs) {
      if (run.findings?.pullRequest?.number === number) return true;
      const logins = await this.agents.loginsOf(run, found.project);
      if (!logins.length || includesName(logins, pull.author)) return true;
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
