import { cleanText, includesName } from '#rules';
import { ignoreStatus, isSameName, type MissingPermission } from '#sources/port';
import { ifAvailable, type GiteaApi } from './gitea-api.js';
import type { Repository, Team, User } from './gitea-shapes.js';

const WRITING = ['write', 'admin', 'owner'];

const levelsOf = ({ units_map: units }: Team, ...parts: string[]) => parts.map((part) => units?.[`repo.${part}`] ?? '');

const writes = (team: Team) => levelsOf(team, 'code', 'issues', 'pulls').some((level) => WRITING.includes(level));

/** Its members can be assigned, although it lets them write neither code, issues nor pull requests. */
const isMisleading = (team: Team) =>
  !writes(team) &&
  (levelsOf(team, 'pulls').includes('read') ||
    Object.values(team.units_map ?? {}).some((level) => WRITING.includes(level)));

/** Empty for a repository that is no organization's. */
async function readTeams(api: GiteaApi): Promise<Team[]> {
  return (await api.get<Team[] | null>(`${api.repo}/teams`).catch(ignoreStatus(405))) ?? [];
}

/** Undefined unless the token's owner is in the team or owns the organization. */
async function readMembers(api: GiteaApi, { id }: Team): Promise<string[] | undefined> {
  return (await api.all<User>(`/teams/${id}/members`).catch(ifAvailable))?.map(({ login }) => login);
}

/**
 * Whether the account may write to the repository's code, issues or pull requests. No one answer of Gitea's says so:
 * - The list of those who can be assigned has every writer, but also the members of teams that only read.
 * - An account's permission is shown only to an administrator, and is "read" for one who writes through a team.
 */
export async function hasWriteAccess(api: GiteaApi, login: string): Promise<boolean> {
  const repository = await api.locate();
  const [assignable, teams, granted] = await Promise.all([
    api.get<User[]>(`${api.repo}/assignees`),
    readTeams(api),
    repository.permissions?.admin
      ? api
          .get<{ permission: string }>(`${api.repo}/collaborators/${encodeURIComponent(login)}/permission`)
          .catch(ifAvailable)
      : undefined,
  ]);
  if (WRITING.includes(granted?.permission ?? '')) return true;
  if (!assignable.some((user) => isSameName(user.login, login))) return false;

  const misleading = await Promise.all(teams.filter(isMisleading).map((team) => readMembers(api, team)));
  if (misleading.every((members) => members && !includesName(members, login))) return true;
  const writers = await Promise.all(teams.filter(writes).map((team) => readMembers(api, team)));
  return writers.some((members) => includesName(members ?? [], login));
}

/** What keeps `hasWriteAccess` from recognising every writer. Those whom it cannot recognise count as strangers. */
export async function missingForRoles(api: GiteaApi, repository: Repository): Promise<MissingPermission[]> {
  const teams = await readTeams(api);
  const misleading = teams.filter(isMisleading);
  if (!misleading.length) return [];
  const isAdmin = !!repository.permissions?.admin;
  // An administrator's team gives its members a permission that shows.
  const needed = teams.filter((team) => levelsOf(team, 'code', 'issues', 'pulls').includes('write'));
  const hidden: string[] = [];
  for (const team of needed) if (!(await readMembers(api, team))) hidden.push(team.name);
  const lacking = [
    ...(isAdmin ? [] : [`Administrator access to ${repository.full_name}`]),
    ...hidden.map((name) => `Membership of the team ${name}, with the scope read:organization`),
  ];
  const readers = misleading.map(({ name }) => name).join(' and ');
  return lacking.map((permission) => ({
    permission: cleanText(permission),
    consequence: cleanText(`Some writers cannot be told from the members of ${readers}, so their triggers are held.`),
    blocksRoutes: false,
  }));
}
