export { measureDiskUse, type FolderSize } from './disk-use.js';
export { assertPossible, chooseRepository } from './choice.js';
export { RemoteAway } from './errors.js';
export { inspectRepository } from './inspect.js';
export { Lanes } from './lanes.js';
export { repositoriesOf, repositoriesSchema, SETUP, type RepositoryConfig } from './repository-config.js';
export { listLanes, type LaneSummary } from './survey.js';
export { Trial } from './trial.js';
