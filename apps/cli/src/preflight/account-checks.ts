import { githubHostOf } from '#sources/github';
import { warning, type Check } from './check.js';

/** Where there are several hosts, a login without one is trusted on none. */
export const checkAccounts: Check = async ({ agents = [], projects = [] }, api) => {
  const watched = [...projects, ...((await api?.listProjects())?.projects ?? [])];
  const hosts = [
    ...new Set(watched.flatMap((project) => (project.provider === 'github' ? githubHostOf(project.apiUrl) : []))),
  ];
  const unplaced = ({ githubLogin, githubHost }: (typeof agents)[number]) =>
    githubLogin && hosts.length > 0 && (githubHost ? !hosts.includes(githubHost.toLowerCase()) : hosts.length > 1);
  return agents
    .filter(unplaced)
    .map(({ profile, githubLogin }) =>
      warning(
        `agent ${profile}, account`,
        `What ${githubLogin} does on GitHub is not taken for this agent's.`,
        `Set its githubHost to one of ${hosts.join(', ')}.`,
      ),
    );
};
