import { findBase } from './git/remote.js';
import { Repository } from './git/repository.js';
import type { RepositoryConfig } from './repository-config.js';

export interface RepositoryFacts {
  remote: string | undefined;
  github: string | undefined;
  baseBranch: string;
}

/** What a run would find, or else it throws what a run would meet. It asks the remote, and writes nothing. */
export async function inspectRepository(config: RepositoryConfig, signal: AbortSignal): Promise<RepositoryFacts> {
  const repository = await Repository.open(config);
  const { branch } = await findBase(repository, signal);
  return { remote: repository.remote, github: repository.slug, baseBranch: branch };
}
