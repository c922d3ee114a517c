import type { ChangesDto, EventDto } from '#sdk';
import { nameOfActor } from '#wording';
import { limitHint } from '../../words.js';
import type { Session, Verb } from '../helpers/verb.js';

const SIGNS: Record<keyof ChangesDto, string> = {
  labelsAdded: '+',
  labelsRemoved: '-',
  assigneesAdded: '+@',
  assigneesRemoved: '-@',
  reviewersAdded: '+review:',
};

function changesOf({ changes }: EventDto): string {
  const kinds = Object.keys(SIGNS) as (keyof ChangesDto)[];
  return kinds.flatMap((kind) => (changes?.[kind] ?? []).map((name) => SIGNS[kind] + name)).join(' ');
}

function decisionOf({ decision, runId }: EventDto): string {
  if (!decision) return 'not decided yet';
  const { outcome, reason, detail } = decision;
  if (outcome === 'noted') return runId ? `${runId} ${detail}` : detail;
  return `${outcome}${reason ? ` (${reason})` : ''}: ${detail}`;
}

async function list({ api, out, commandLine }: Session, options: { ref?: string; project?: string; limit: number }) {
  const { ref, project: projectId, limit } = options;
  const page = await api.listEvents({ query: { ref, projectId, limit } });
  const none = ref || projectId ? 'No event fits this filter. A ref reads like acme/shop#12.' : 'No events yet.';
  out.result(page, () => [
    out.table(
      page.events,
      [
        ['event', (event) => event.id],
        ['when', (event) => out.ago(event.createdAt)],
        ['type', (event) => event.type],
        ['item', (event) => event.ref],
        ['actor', (event) => nameOfActor(event.actor), 'clip'],
        ['change', changesOf, 'clip'],
      ],
      decisionOf,
    ) || `${none} Check that polling works: ${commandLine('status')}`,
    page.nextCursor && limitHint(limit),
  ]);
}

export function eventsVerb(program: Verb): void {
  program
    .apiVerb('events', 'list what happened, and what routing made of it', list)
    .option('--ref <ref>', 'only events of this item, such as acme/shop#12')
    .option('--project <id>', 'only events of this project')
    .limitOption(20);
}
