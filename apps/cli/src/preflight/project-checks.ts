import { descriptionOf, watchedBy } from '#descriptions';
import type { ProjectDto } from '#sdk';
import { TrackerError, type MissingPermission } from '#sources/port';
import type { ProjectSpec } from '#sources/registry';
import { projectIdsOf, whatIsMissing } from '#wording';
import { ago } from '../client/durations.js';
import { probeTimeout } from '../client/server-probe.js';
import { projectFlagsOf } from '../source-flags.js';
import { failed, passed, skipped, warning, type Check, type Finding, type Machine } from './check.js';

/** A missing permission fails only if a route would miss triggers. Otherwise some runs merely end unverified. */
function judgeMissing(subject: string, provider: string, missing: MissingPermission[]): Finding {
  const names = missing.map(({ permission }) => `"${permission}"`).join(' and ');
  const fix = `Add ${names} to the repository permissions of its token or App, on ${descriptionOf(provider)?.name ?? provider}.`;
  return missing.some(({ blocksRoutes }) => blocksRoutes)
    ? failed(subject, whatIsMissing(missing), fix, 'missing_permission')
    : warning(subject, whatIsMissing(missing), fix);
}

const NEEDS_NO_TOKEN = 'Takes signed webhooks, and needs no token';

/** The flags with which `init` would find this project again. */
function initFlagsFor({ provider, filters, apiUrl }: ProjectSpec): string | undefined {
  const source = descriptionOf(provider);
  const { watching, api } = source;
  const typed = watching?.typedAs(filters);
  if (!watching || !typed) return undefined;
  const flags = projectFlagsOf({ ...source, watching });
  return `--${flags.sources} ${typed}${api?.defaultUrl ? '' : ` --${flags.apiUrl} ${apiUrl}`}`;
}

async function checkToken(project: ProjectSpec, { commandLine, routes = [] }: Machine): Promise<Finding> {
  const subject = `project ${project.id}`;
  const { isPolled, api } = descriptionOf(project.provider);
  if (!isPolled) return passed(subject, NEEDS_NO_TOKEN);
  if (!api) return skipped(subject, 'Only the running server can ask the runner that has its store.');
  // This is imported late, so that a runner does not load the trackers' libraries.
  const { checkProjectAccess } = await import('#sources/registry');
  const flag = initFlagsFor(project);
  const replace =
    project.app || !flag
      ? 'correct its credential in the config'
      : `run "${commandLine(`init ${flag}`)}" to give it another token`;
  try {
    const waitsForChecks = routes.some(
      (route) => route.enabled && route.trigger.type === 'check_failed' && projectIdsOf(route).includes(project.id),
    );
    const access = await checkProjectAccess(project, new Set(waitsForChecks ? (['check_failed'] as const) : []));
    const { login, readOnlyBecause, warnings = [], missingPermissions = [] } = access;
    if (!readOnlyBecause && missingPermissions.length)
      return judgeMissing(subject, project.provider, missingPermissions);
    if (warnings.length)
      return warning(subject, warnings.map(({ detail }) => detail).join(' '), warnings.map(({ fix }) => fix).join(' '));
    if (!readOnlyBecause) return passed(subject, `${watchedBy(project)}, as ${login ?? 'an App'}`);
    const fix = `Give the token write access to issues and pull requests and its owner the Write role, or ${replace}.`;
    return failed(
      subject,
      `It can be read, but its routes will not work, since ${readOnlyBecause}. ${whatIsMissing(missingPermissions)}`.trim(),
      fix,
      'read_only',
    );
  } catch (error) {
    if (!(error instanceof TrackerError)) throw error;
    if (error.kind === 'limited')
      return warning(subject, error.message, 'Wait, or give Parallax a token that nothing else uses.');
    if (error.kind === 'transient')
      return failed(subject, error.message, "Check the network and the project's apiUrl.", 'unreachable');
    if (error.status === 401)
      return failed(subject, error.message, `It is wrong, revoked or expired: ${replace}.`, 'refused');
    return failed(
      subject,
      error.message,
      `Correct the project's filters, let the token see it, or ${replace}.`,
      'not_visible',
    );
  }
}

/** The server never gives a token out, so its own last poll is the check. */
function judgePoll(project: ProjectDto, { commandLine }: Machine): Finding {
  const subject = `project ${project.id}`;
  const where = project.managedBy === 'api' ? `with "${commandLine('projects add')}"` : "in the server's config file";
  const fix = descriptionOf(project.provider)?.watching?.pollAdvice ?? `Correct its token or filters ${where}.`;
  if (project.lastError) return failed(subject, `The server cannot poll it: ${project.lastError}`, fix);
  if (project.missingPermissions.length) return judgeMissing(subject, project.provider, project.missingPermissions);
  if (!project.isPolled) return passed(subject, NEEDS_NO_TOKEN);
  if (!project.lastPolledAt) return skipped(subject, 'The server has not polled it yet.');
  return passed(subject, `${watchedBy(project)}, polled by the server ${ago(project.lastPolledAt)}`);
}

export const checkProjects: Check = async (machine, api) => {
  const { projects = [], mode, commandLine } = machine;
  if (mode === 'runner' && !api)
    return [skipped('projects and routes', "They are the server's. Run preflight there, or here with a user key.")];
  const stored = (await api?.listProjects(probeTimeout()))?.projects ?? [];
  const isPolledStore = ({ id, provider }: ProjectSpec) =>
    descriptionOf(provider).isPolled && !descriptionOf(provider).api && stored.some((known) => known.id === id);
  const checkedHere = projects.filter((project) => !isPolledStore(project));
  const others = stored.filter(({ id }) => !checkedHere.some((project) => project.id === id));
  const findings = [
    ...(await Promise.all(checkedHere.map((project) => checkToken(project, machine)))),
    ...others.map((project) => judgePoll(project, machine)),
  ];
  return findings.length || !machine.projects
    ? findings
    : [warning('projects', 'Nothing is watched.', `Run: ${commandLine('init')}`)];
};
