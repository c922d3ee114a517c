import { cleanText, normalizeName, LABEL_COLOR, isMarker, MARKER_LABELS, withoutNames } from '#rules';
import { TrackerError } from '#sources/port';
import { allPages, type LinearApi } from './linear-api.js';
import { isRefusal } from './linear-errors.js';
import { CREATE_LABEL, ISSUE_LABELS, LABEL_RIGHTS, LABELS, REMOVE_LABEL, UPDATE_ISSUE } from './linear-operations.js';
import { teamFilterOf } from './linear-project.js';
import type { Label } from './linear-shapes.js';

interface IssueLabels {
  id: string;
  teamId: string;
  labels: Label[];
}

const pathOf = ({ name, parent }: Label) => (parent ? `${parent.name}/${name}` : name);

const isCalled = (label: Label, name: string) =>
  [label.name, pathOf(label)].map(normalizeName).includes(normalizeName(name));

const isAmong = (labels: Label[], { id }: Label) => labels.some((label) => label.id === id);

/** An issue carries only one label of a group, unless the group is multi-select. */
const areExclusive = (a: Label, b: Label) =>
  !!a.parent && a.parent.groupType !== 'multiSelect' && a.parent.id === b.parent?.id && a.id !== b.id;

const namesOf = (labels: Label[]) => labels.map(({ name }) => cleanText(name));

/** Every way to read `name` as `Group/Child`, since either may hold a slash itself. */
function splitsOf(name: string): { group: string; child: string }[] {
  return [...name.matchAll(/(?<=.)\/(?=.)/g)].map(({ index }) => ({
    group: name.slice(0, index),
    child: name.slice(index + 1),
  }));
}

/** Lists the labels of the workspace and the watched team. Groups are left out, since no issue can carry one. */
export async function listLabels(api: LinearApi): Promise<string[]> {
  const team = teamFilterOf(api.project);
  const filter = team ? { or: [{ team: { null: true } }, { team }] } : {};
  const labels = await allPages(async (after) => (await api.query(LABELS, { filter, after })).issueLabels);
  return [...new Set(namesOf(labels.filter(({ isGroup }) => !isGroup)))];
}

/** The markers that the watched team lacks, if it lets only its owners make labels and the token is no admin's. */
export async function markersToMakeByHand(api: LinearApi): Promise<string[]> {
  const { team } = api.project.filters;
  if (!team) return [];
  const { viewer, teams } = await api.query(LABEL_RIGHTS, { filter: { key: { eq: team } } });
  if (viewer.admin || teams.nodes[0]?.securitySettings.labelManagement !== 'owner') return [];
  return withoutNames(MARKER_LABELS, await listLabels(api));
}

export async function readIssueLabels(api: LinearApi, key: string, signal?: AbortSignal): Promise<IssueLabels> {
  let home = { id: key, teamId: '' };
  const labels = await allPages(async (after) => {
    const { id, team, labels } = (await api.query(ISSUE_LABELS, { id: key, after }, signal)).issue;
    home = { id, teamId: team.id };
    return labels;
  });
  return { ...home, labels };
}

/**
 * The labels that `names` could mean on this issue, its team's before the workspace's.
 * They are never cached: the id of a label that has been renamed would still be accepted.
 */
async function findCandidates(api: LinearApi, { teamId }: IssueLabels, names: readonly string[], signal: AbortSignal) {
  const spellings = names.flatMap((name) => [name, ...splitsOf(name).flatMap(({ group, child }) => [group, child])]);
  const filter = {
    and: [
      { or: spellings.map((name) => ({ name: { eqIgnoreCase: name.trim() } })) },
      { or: [{ team: { null: true } }, { team: { id: { eq: teamId } } }] },
    ],
  };
  const labels = await allPages(async (after) => (await api.query(LABELS, { filter, after }, signal)).issueLabels);
  return labels.sort((a, b) => Number(!a.team) - Number(!b.team));
}

function choose(candidates: Label[], name: string): Label | undefined {
  const called = candidates.filter((label) => isCalled(label, name));
  const usable = called.filter(({ isGroup }) => !isGroup);
  const exact = usable.find((label) => normalizeName(pathOf(label)) === normalizeName(name));
  if (exact) return exact;
  const paths = [...new Set(usable.map(pathOf))];
  if (paths.length > 1) {
    throw new TrackerError('permanent', `The label "${name}" is in several groups. Write ${paths.join(' or ')}.`);
  }
  if (called.length && !usable.length) {
    throw new TrackerError('permanent', `"${name}" is a group of labels. Name one of them, as in "${name}/LABEL".`);
  }
  return usable[0];
}

/** Names every marker at once, so that a person is not sent to Linear's settings three times. */
function cannotCreate(name: string, { message, status }: TrackerError): TrackerError {
  const wanted = isMarker(name) ? `each of ${MARKER_LABELS.join(', ')}` : `"${name}"`;
  const advice = `A team or workspace can restrict who makes labels. Make ${wanted} by hand in Linear, then retry the writes.`;
  return new TrackerError('permanent', `The label "${name}" could not be made. ${advice} ${message}`, { status });
}

/** Creates the label in the group that it names, if that exists, and otherwise in the issue's team. */
async function create(api: LinearApi, issue: IssueLabels, candidates: Label[], name: string, signal: AbortSignal) {
  const [inGroup] = splitsOf(name).flatMap(({ group, child }) =>
    candidates
      .filter((label) => label.isGroup && isCalled(label, group))
      .map(({ id, team }) => ({ name: child.trim(), parentId: id, teamId: team?.id })),
  );
  const input = { ...(inGroup ?? { name: name.trim(), teamId: issue.teamId }), color: `#${LABEL_COLOR}` };
  try {
    return (await api.mutate(CREATE_LABEL, { input }, signal)).issueLabel;
  } catch (error) {
    const isForbidden = error instanceof TrackerError && error.status === 403;
    if (!isForbidden && !isRefusal(error)) throw error;
    // Another run may have created it meanwhile.
    const existing = choose(await findCandidates(api, issue, [name], signal), name);
    if (!existing) throw cannotCreate(name, error);
    return existing;
  }
}

async function tryToAdd(api: LinearApi, key: string, names: readonly string[], signal: AbortSignal) {
  const issue = await readIssueLabels(api, key, signal);
  const onIssue = (name: string) => issue.labels.find((label) => isCalled(label, name));
  const absent = names.filter((name) => !onIssue(name));
  const candidates = absent.length ? await findCandidates(api, issue, absent, signal) : [];

  let wanted: Label[] = [];
  for (const name of names) {
    const label = onIssue(name) ?? choose(candidates, name) ?? (await create(api, issue, candidates, name, signal));
    // When two labels exclude each other, the one that is named last wins.
    wanted = [...wanted.filter((other) => other.id !== label.id && !areExclusive(other, label)), label];
  }
  const displaced = issue.labels.filter((present) => wanted.some((label) => areExclusive(label, present)));
  const addedLabelIds = wanted.filter((label) => !isAmong(issue.labels, label)).map(({ id }) => id);
  if (addedLabelIds.length) {
    const input = { addedLabelIds, ...(displaced.length > 0 && { removedLabelIds: displaced.map(({ id }) => id) }) };
    await api.mutate(UPDATE_ISSUE, { id: issue.id, input }, signal);
  }
  return { added: namesOf(wanted), displaced: namesOf(displaced) };
}

export function addLabels(api: LinearApi, key: string, names: readonly string[], signal: AbortSignal) {
  return tryToAdd(api, key, names, signal).catch((error: unknown) => {
    // Someone may have changed the issue's labels, or deleted one, between our read and our write.
    if (isRefusal(error)) return tryToAdd(api, key, names, signal);
    throw error;
  });
}

/** Returns the names of the removed labels, as a read gave them. */
export async function removeLabel(api: LinearApi, key: string, name: string, signal: AbortSignal): Promise<string[]> {
  const { id, labels } = await readIssueLabels(api, key, signal);
  const unwanted = labels.filter((label) => isCalled(label, name));
  for (const label of unwanted) {
    try {
      await api.mutate(REMOVE_LABEL, { id, labelId: label.id }, signal);
    } catch (error) {
      // Linear refuses to remove a label that someone has just taken off.
      if (!isRefusal(error) || isAmong((await readIssueLabels(api, id, signal)).labels, label)) throw error;
    }
  }
  return namesOf(unwanted);
}
