import { clipToLine } from '#rules';
import { counted, type Outcome } from '#wording';
import type { NeedKind } from '../needs/need.dto.js';
import type { ItemFacts, PullFacts, RequestFacts, RunFacts } from './item-facts.js';

const LONGEST_QUOTE = 300;

interface Standing {
  outcome: Outcome;
  summary: string;
}

const sentence = (text: string) => clipToLine(text, LONGEST_QUOTE).replace(/(?<![.?!…])$/, '.');

const because = (fact: string, why: string | null) => (why?.trim() ? `${fact}: ${sentence(why)}` : `${fact}.`);

/** What became of an item's work. Only Parallax's own records decide it: an agent's words are quoted as the agent's. */
export function standingOf(item: ItemFacts, needs: NeedKind[]): Standing {
  const { run, request, isClosed } = item;
  const [pull] = item.pulls;
  // Later work on a closed item, such as a route that writes release notes, does not hide that it was merged.
  if (pull?.state === 'merged' && isClosed) return ofPull(pull, isClosed);
  if (needs.includes('open_question')) return { outcome: 'question', summary: 'Its work waits for an answer.' };
  if (pull?.id && pull.isLatestWork) return ofPull(pull, isClosed);
  if (run && !['completed', 'failed', 'canceled'].includes(run.status)) return ofActiveRun(run);
  if (request) return ofRequest(request);
  if (!run) return { outcome: 'waiting', summary: 'No agent has worked on it.' };
  if (needs.includes('stuck_run')) return { outcome: 'stuck', summary: `${run.agentProfile} could not go on.` };
  if (run.status === 'completed' && run.hasQuestion) return ofLapsedQuestion(run, isClosed);
  if (run.status === 'completed' && pull?.isLatestWork) return ofPull(pull, isClosed);
  return ofEndedRun(run, isClosed);
}

function ofPull({ id, state, rounds, reason, mergedBy }: PullFacts, isItemClosed: boolean): Standing {
  const repaired = rounds ? ` after ${counted(rounds, 'repair round')}` : '';
  if (state === 'merged') {
    const by = mergedBy ? ` by ${mergedBy === 'parallax' ? 'Parallax' : mergedBy}` : '';
    return { outcome: 'merged', summary: `Merged${by}${repaired}.` };
  }
  if (state === 'closed') return { outcome: 'closed', summary: `Its pull request was closed unmerged${repaired}.` };
  if (state === 'stopped' && isItemClosed)
    return { outcome: 'closed', summary: 'It was closed before its pull request was merged.' };
  if (!id) return { outcome: 'pull_request', summary: 'It has a pull request, which Parallax does not follow.' };
  const fact = state === 'stopped' ? 'is no longer followed' : `is open${repaired}`;
  return { outcome: 'pull_request', summary: `Its pull request ${fact}. ${reason}` };
}

function ofActiveRun({ status, agentProfile, isBeingChecked, statusReason }: RunFacts): Standing {
  if (status === 'queued' && !isBeingChecked)
    return { outcome: 'waiting', summary: because(`Its run waits for ${agentProfile}`, statusReason) };
  const doing = status === 'awaiting_approval' ? 'waits for an answer' : 'is working on it';
  const summary = isBeingChecked ? `The work of ${agentProfile} is being checked.` : `${agentProfile} ${doing}.`;
  return { outcome: 'working', summary };
}

function ofRequest({ status, agentProfile, reason }: RequestFacts): Standing {
  if (status === 'dropped') return { outcome: 'dropped', summary: because('It left the line without a run', reason) };
  if (status === 'held') return { outcome: 'held', summary: 'It starts once a person releases it.' };
  if (status === 'parked') return { outcome: 'held', summary: 'It is parked until its project or route is back.' };
  return { outcome: 'waiting', summary: `It waits in the line${agentProfile ? ` for ${agentProfile}` : ''}.` };
}

function ofLapsedQuestion({ agentProfile }: RunFacts, isItemClosed: boolean): Standing {
  return isItemClosed
    ? { outcome: 'closed', summary: `It was closed after ${agentProfile} had asked a question.` }
    : { outcome: 'question', summary: `${agentProfile} asked a question, and the work has not been taken up again.` };
}

function ofEndedRun({ status, agentProfile, verdict, summary, error }: RunFacts, isItemClosed: boolean): Standing {
  if (status === 'canceled' && isItemClosed)
    return { outcome: 'closed', summary: 'It was closed, and its run was canceled.' };
  if (status === 'canceled') return { outcome: 'canceled', summary: because('Its run was canceled', error) };
  if (verdict === 'failed') return { outcome: 'failed', summary: because('The work failed its checks', error) };
  if (status === 'failed') return { outcome: 'failed', summary: error ? sentence(error) : 'Its run failed.' };
  const checked = verdict === 'verified' ? 'Verified.' : 'Unverified.';
  return {
    outcome: 'done',
    summary: `${checked} ${because(`${agentProfile} ${summary ? 'says' : 'finished'}`, summary)}`,
  };
}
