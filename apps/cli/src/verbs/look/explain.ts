import type { FindingDto, ItemExplanationDto, RouteExplanationDto } from '#sdk';
import type { Session, Verb } from '../helpers/verb.js';

/** The arguments of the command that follows the advice. */
function remedyOf({ remedy, request, paused }: FindingDto, runArguments?: string): string | undefined {
  if (remedy === 'run') return runArguments;
  if (paused?.all) return 'resume --all';
  if (paused) return paused.routeId ? `resume --route ${paused.routeId}` : `resume --agent ${paused.agentProfile}`;
  if (!request || !remedy) return undefined;
  return `queue ${remedy === 'release' && request.heldFor === 'untrusted' ? 'show' : remedy} ${request.id}`;
}

function describeFinding({ commandLine }: Session, finding: FindingDto, runArguments?: string): string {
  const { code, reason, advice } = finding;
  const remedy = remedyOf(finding, runArguments);
  return `  ! ${code}: ${reason}\n    What to do: ${advice}${remedy ? `\n      ${commandLine(remedy)}` : ''}`;
}

function describeRoute(
  session: Session,
  ref: string,
  { routeId, routeName, matched, verdicts, obstacles }: RouteExplanationDto,
): string {
  const standing = !matched
    ? 'does not match'
    : obstacles.length
      ? 'matches, but'
      : 'matches, and nothing is in its way';
  const oneLine = (text: string) => text.replace(/\s+/g, ' ');
  return [
    `${oneLine(routeName)} (${routeId}) ${standing}`,
    ...verdicts.map(
      ({ passed, clause, expected, actual }) =>
        `  ${passed ? '✓' : '✗'} ${clause}: wants ${expected}; found ${oneLine(actual)}`,
    ),
    ...obstacles.map((obstacle) =>
      describeFinding(session, obstacle, `routes run ${routeId} '${ref.replaceAll("'", `'\\''`)}'`),
    ),
  ].join('\n');
}

function describeItem(session: Session, item: ItemExplanationDto): string[] {
  const { ref, projectId, title, state, labels, notes, routes, routeCount } = item;
  const facts = [state, labels.length && `labels ${labels.join(', ')}`].filter(Boolean).join(', ');
  return [
    [
      `${ref} in project ${projectId}: ${title}${facts && ` (${facts})`}`,
      ...notes.map((note) => describeFinding(session, note)),
    ].join('\n'),
    ...routes.map((route) => describeRoute(session, ref, route)),
    routeCount > routes.length ? `${routeCount - routes.length} more routes are not shown.` : '',
  ];
}

async function explain(session: Session, typed: string | undefined, options: { ref?: string; project?: string }) {
  const { api, out } = session;
  const ref = typed ?? options.ref;
  if (!ref) throw new Error("Give a ref, such as 'acme/shop#12' or ENG-12, or the item's URL.");
  const answer = await api.explain({ query: { ref, projectId: options.project } });
  const { items, unseen } = answer;
  out.result(answer, () =>
    items.length
      ? items.flatMap((item) => describeItem(session, item))
      : [`${answer.ref} has not been seen.`, ...unseen.map((why) => describeFinding(session, why))].join('\n'),
  );
}

export function explainVerb(program: Verb): void {
  program
    .apiVerb(
      'explain [ref]',
      "say why each route fires for an item, or does not; takes a ref or the item's URL",
      explain,
    )
    .option('--ref <ref>', 'the same, as a flag')
    .option('--project <id>', 'only as this project sees it');
}
