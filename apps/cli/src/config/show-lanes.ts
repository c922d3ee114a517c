import { parseRepositories } from '#apps/runner';
import { readEnvironment, readSettings } from '#platform/config';
import { messageOf } from '#rules';
import { listLanes, type LaneSummary } from '#runner/lanes';
import { Output } from '../client/output.js';
import { currentLaunch } from '../lifecycle/start.js';
import { readConfigFile } from '../serve/process.js';
import { yesOrNo } from '../words.js';
import { measureLocalDiskUse, totalOf } from './disk-text.js';

/** Reads the repositories of the config that is in use here. It asks neither a server nor a remote. */
export async function showLanes(options: { config?: string; json?: boolean }): Promise<void> {
  const out = new Output(options.json);
  const settings = readSettings(readEnvironment());
  const file = readConfigFile(settings, options.config ?? currentLaunch(settings.dataDir)?.config);
  const repositories = file?.check({ repositories: parseRepositories(file) }).repositories ?? [];

  const lanes: LaneSummary[] = [];
  for (const repository of repositories) {
    try {
      lanes.push(...(await listLanes(settings.dataDir, repository)));
    } catch (error) {
      out.fail(`The lanes of "${repository.name}" cannot be listed. ${messageOf(error)}`);
    }
  }
  const sizes = await measureLocalDiskUse();
  const sizeOf = ({ path }: LaneSummary) => sizes.find((size) => size.path === path);
  out.result(
    { lanes: lanes.map((lane) => ({ ...lane, bytes: sizeOf(lane)?.bytes ?? null })) },
    () =>
      out.table(
        lanes,
        [
          ['REPOSITORY', ({ repository }) => repository],
          ['BRANCH', ({ branch }) => branch],
          ['AHEAD', ({ commitsAhead }) => commitsAhead],
          ['UNCOMMITTED', ({ uncommitted }) => yesOrNo(uncommitted)],
          ['MERGED', ({ merged }) => yesOrNo(merged)],
          ['SIZE', (lane) => sizeOf(lane) && totalOf([sizeOf(lane)!])],
          ['PATH', ({ path }) => path],
        ],
        ({ kept, path }) => (kept && path ? `The clean-up leaves it while ${path}.keep exists.` : null),
      ) || (repositories.length ? 'No lanes.' : 'No lanes: the config on this machine has no "repositories".'),
  );
}
