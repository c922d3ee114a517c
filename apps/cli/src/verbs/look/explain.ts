import type { FindingDto, ItemExplanationDto, RouteExplanationDto } from '#sdk';
import type { Session, Verb } from '../helpers/verb.js';

const describeFinding = ({ code, reason, advice }: FindingDto) => `  ! ${code}: ${reason}\n    What to do: ${advice}`;

function describeRoute({ routeId, routeName, matched, verdicts, obstacles }: RouteExplanationDto): string {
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
    ...obstacles.map(describeFinding),
  ].join('\n');
}

function describeItem(item: ItemExplanationDto): string[] {
  const { ref, projectId, title, state, labels, notes, routes, routeCount } = item;
  const facts = [state, labels.length && `labels ${labels.join(', ')}`].filter(Boolean).join(', ');
  return [
    [`${ref} in project ${projectId}: ${title}${facts && ` (${facts})`}`, ...notes.map(describeFinding)].join('\n'),
    ...routes.map(describeRoute),
    routeCount > routes.length ? `${routeCount - routes.length} more routes are not shown.` : '',
  ];
}

async function explain({ api, out }: Session, typed: string | undefined, options: { ref?: string; project?: string }) {
  const ref = typed ?? options.ref;
  if (!ref) throw new Error("Give a ref, such as 'acme/shop#12' or ENG-12, or the item's URL.");
  const answer = await api.explain({ query: { ref, projectId: options.project } });
  const { items, unseen } = answer;
  out.result(answer, () =>
    items.length
      ? items.flatMap(describeItem)
      : [`${answer.ref} has not been seen.`, ...unseen.map(describeFinding)].join('\n'),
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
