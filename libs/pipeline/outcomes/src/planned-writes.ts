import { hasAsked, receiptOf, type Run } from '#domain/runs';
import {
  codeBlock,
  failedGateOutputs,
  sanitizeAgentMarkdown,
  inlineCode,
  linesOnFiles,
  MARKERS,
  NEEDS_ANSWER_LABEL,
  summariseReceipt,
  truncate,
  type Writes,
} from '#rules';
import type { Write } from './effect.entity.js';

/** Leaves room for the error and the gates' output under GitHub's limit of 65,536 characters a comment. */
const LONGEST_FAILED_SUMMARY = 10_000;

export function writesAtStart({ route }: Run): Write[] {
  return route?.guard.markers ? [{ kind: 'marker', label: MARKERS.inProgress }] : [];
}

/** A route that writes no markers gets no label for a question either. */
export const labelsQuestion = ({ route }: Run) => route?.guard.markers ?? true;

/** None of the route's outcome applies, since the work is unfinished. The question is posted even if results are not. */
function writesForQuestion(run: Run): Write[] {
  const writes: Write[] = [];
  if (run.route?.outcome.postComment?.target !== 'none') writes.push({ kind: 'comment', markdown: commentOn(run) });
  if (run.route?.guard.markers) writes.push({ kind: 'marker', label: null });
  if (labelsQuestion(run)) writes.push({ kind: 'labels', add: [NEEDS_ANSWER_LABEL], remove: [] });
  return writes;
}

/** The marker goes last, so whoever sees `parallax:done` sees the whole result. */
export function writesAtEnd(run: Run): Write[] {
  if (hasAsked(run)) return writesForQuestion(run);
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

export function commentOn(run: Run): string {
  const { id, status, agentProfile, route, summary, error } = run;
  const who = `${inlineCode(agentProfile)}, ${route ? `route ${inlineCode(route.name)}, ` : ''}run ${inlineCode(id)}`;
  if (run.question) {
    const asked = sanitizeAgentMarkdown(run.question, { mentions: route?.outcome.postComment?.mentions });
    return `**A question** (${who})\n\n${asked}\n\n---\nReply in a comment, and the work goes on with your answer.`;
  }
  const receipt = summariseReceipt(receiptOf(run));
  if (status !== 'failed') {
    const said = sanitizeAgentMarkdown(summary ?? 'The run finished without a summary.', {
      mentions: route?.outcome.postComment?.mentions,
    });
    return `**Done** (${who})\n\n${said}\n\n---\n${receipt}`;
  }
  const failure = `**The run failed** (${who})\n\n${codeBlock(error ?? 'No reason was given.')}`;
  if (!run.verdict) return [failure, ...linesOnFiles(run.findings ?? {})].join('\n\n');
  const said = codeBlock(truncate(summary ?? '', LONGEST_FAILED_SUMMARY));
  return [failure, ...failedGateOutputs(run.findings?.gates ?? []), receipt, 'The agent said:', said].join('\n\n');
}
