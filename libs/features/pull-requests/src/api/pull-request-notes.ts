import { Injectable } from '@nestjs/common';
import type { StoredItem } from '#domain/projects';
import { shellWord } from '#rules';
import { short } from '../decision/situation.js';
import { PullRequestViews } from '../store/pull-request-views.js';
import { toPullRequestDto, type PullRequestDto } from './pull-request.dto.js';

const MOST_NOTED = 5;

function adviceFor({ ref, headSha, state, need, canResume }: PullRequestDto): string {
  if (canResume) return `Look at it. To let it go on: parallax prs resume ${shellWord(ref)} --head ${short(headSha)}`;
  if (need) return 'It waits for a person to do that on the forge.';
  return state === 'open' ? 'Nothing: it goes on by itself.' : 'Nothing.';
}

/** Gives `explain` the latest answer for each pull request that is the item, or that began on it. */
@Injectable()
export class PullRequestNotes {
  constructor(private readonly views: PullRequestViews) {}

  async notesOn({ orgId, snapshot }: StoredItem) {
    const pulls = await this.views.list(orgId, { ref: snapshot.ref }, undefined, MOST_NOTED);
    return pulls.map(toPullRequestDto).map((pull) => ({
      code: `follow-${pull.answer}`,
      reason: [`${pull.ref}: ${pull.reason}`, pull.problem].filter(Boolean).join(' '),
      advice: adviceFor(pull),
    }));
  }
}
