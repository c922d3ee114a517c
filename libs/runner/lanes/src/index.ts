export { measureDiskUse, type FolderSize } from './upkeep/disk-use.js';
export { assertPossible, chooseRepository } from './run/choose-repository.js';
export { gatesFor } from './checks/gates.js';
export { RemoteUnavailable } from './errors.js';
export { Lanes } from './lanes.js';
export { hasCommands, repositoriesOf, repositoriesSchema, SETUP, type RepositoryConfig } from './repository-config.js';
export { listLanes, type LaneSummary } from './upkeep/survey.js';
export { inspectRepository, Trial, whyPushFails } from './run/trial.js';
