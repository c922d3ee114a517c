import { inlineCode, sanitizeAgentMarkdown, shellWord, type FollowSettings } from '#rules';
import { isHold } from '../decision/answers.js';
import { named, short } from '../decision/situation.js';
import type { WatchedPull } from '../store/followed-pulls.js';

const MERGES: Record<FollowSettings['merge'], string> = {
  never: 'a person merges',
  approved: 'merges once it is approved and green',
  green: 'merges once it is green',
};

function headingOf({ state, need, answer }: WatchedPull): string {
  if (need) return 'Parallax waits for a person';
  if (state === 'merged') return 'Merged';
  if (state !== 'open') return 'Parallax no longer follows this pull request';
  return answer === 'wait' ? 'Parallax is following this pull request' : 'Parallax is at work on this pull request';
}

/** It holds no time, so it is edited only when there is news. A reason quotes names that others chose, so it is sanitized. */
export function statusCommentOf(pull: WatchedPull, { merge, maxRounds }: FollowSettings): string {
  const { ref, state, need, headSha, rounds, flakes, memory } = pull;
  const command = (verb: string) => inlineCode(`parallax prs ${verb} ${shellWord(ref)} --head ${short(headSha)}`);
  const other =
    need === 'broke-base' ? `To revert it: ${command('revert')}` : `To stop following it: ${command('stop')}`;
  const facts = [
    `Head ${inlineCode(short(headSha))}`,
    `${rounds.length} of ${memory.budgetFrom + maxRounds} rounds used`,
    flakes.length && `flaky: ${inlineCode(named(flakes.map(({ check }) => check)))}`,
    state === 'open' && pull.follow && MERGES[merge],
  ];
  return [
    `**${headingOf(pull)}**`,
    sanitizeAgentMarkdown(pull.reason),
    isHold(need) && `To let it go on: ${command('resume')}\n${other}`,
    facts.filter(Boolean).join(' · '),
  ]
    .filter(Boolean)
    .join('\n\n');
}
