export { measureDiskUse, type FolderSize } from './disk-use.js';
export { RemoteAway } from './errors.js';
export { inspectRepository } from './inspect.js';
export { Lanes } from './lanes.js';
export { repositoriesOf, repositoriesSchema, type RepositoryConfig } from './repository-config.js';
export { listLanes, type LaneSummary } from './survey.js';
