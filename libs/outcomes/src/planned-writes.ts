import { MARKERS } from '#rules';
import type { Run } from '#runs';
import type { Write } from './effect.entity.js';

export function writesAtStart({ route }: Run): Write[] {
  return route?.guard.markers ? [{ kind: 'marker', label: MARKERS.inProgress }] : [];
}

/** The marker goes last, so whoever sees `parallax:done` sees the whole result. */
export function writesAtEnd(run: Run): Write[] {
  if (!run.route) return [];
  const { outcome, guard } = run.route;
  const { add = [], remove = [] } = outcome.labels ?? {};
  const writes: Write[] = [];
  if (run.status !== 'canceled' && (outcome.postComment?.target ?? 'none') !== 'none') {
    writes.push({ kind: 'comment', markdown: commentOn(run) });
  }
  if (run.status === 'completed' && add.length + remove.length) writes.push({ kind: 'labels', add, remove });
  if (guard.markers) {
    const label = run.status === 'completed' ? MARKERS.done : run.status === 'failed' ? MARKERS.failed : null;
    writes.push({ kind: 'marker', label });
  }
  return writes;
}

/** In backticks longer than any run of them inside, so that the text cannot become markup or a mention. */
function fenced(text: string, least: number, gap: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  const fence = '`'.repeat(Math.max(least, longest + 1));
  return [fence, text, fence].join(gap);
}

const inline = (text: string) => fenced(text.replace(/\s+/g, ' '), 1, text.includes('`') ? ' ' : '');

function commentOn({ id, status, agentProfile, route, summary, error }: Run): string {
  const who = `${inline(agentProfile)}, route ${inline(route?.name ?? '')}, run ${inline(id)}`;
  if (status === 'failed') return `**The run failed** (${who})\n\n${fenced(error ?? 'No reason was given.', 3, '\n')}`;
  // The summary is the agent's Markdown, but it may hide nothing from its readers.
  return `**Done** (${who})\n\n${summary?.replaceAll('<!--', '&lt;!--') ?? 'The run finished without a summary.'}`;
}
