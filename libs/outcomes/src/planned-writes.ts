import { MARKERS, type Writes } from '#rules';
import type { Run } from '#runs';
import type { Write } from './effect.entity.js';

export function writesAtStart({ route }: Run): Write[] {
  return route?.guard.markers ? [{ kind: 'marker', label: MARKERS.inProgress }] : [];
}

/** The marker goes last, so whoever sees `parallax:done` sees the whole result. */
export function writesAtEnd(run: Run): Write[] {
  if (!run.route) return [];
  const { outcome, guard } = run.route;
  const failure = { postComment: outcome.postComment, ...outcome.onFailure };
  const wanted: Writes = run.status === 'completed' ? outcome : run.status === 'failed' ? failure : {};
  const { postComment, labels: { add = [], remove = [] } = {}, state, assignee } = wanted;
  const writes: Write[] = [];
  if (postComment && postComment.target !== 'none') writes.push({ kind: 'comment', markdown: commentOn(run) });
  if (add.length + remove.length) writes.push({ kind: 'labels', add, remove });
  if (assignee !== undefined) writes.push({ kind: 'assignee', assignee });
  if (state !== undefined) writes.push({ kind: 'state', state });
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
