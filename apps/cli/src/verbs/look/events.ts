import type { Command } from 'commander';
import type { ChangesDto, EventDto } from '#sdk';
import { clientVerb, wholeNumber, withSession, type Session } from '../helpers/verb.js';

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

async function list({ api, out, spell }: Session, options: { ref?: string; project?: string; limit: number }) {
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
        ['actor', (event) => event.actor, 'clip'],
        ['change', changesOf, 'clip'],
      ],
      decisionOf,
    ) || `${none} Check that polling works: ${spell('status')}`,
    page.nextCursor && `These are the latest ${limit}. --limit shows up to 200.`,
  ]);
}

export function eventsVerb(program: Command): void {
  clientVerb(program, 'events', 'list what happened, and what routing made of it')
    .option('--ref <ref>', 'only events of this item, such as acme/shop#12')
    .option('--project <id>', 'only events of this project')
    .option('--limit <count>', 'how many to show, up to 200', wholeNumber(1, 200), 20)
    .action(withSession(list));
}
