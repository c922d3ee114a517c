import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { conflict } from '#platform/http';
import { isHold, type PullNeed } from '../decision/answers.js';
import { noteResumed } from '../decision/remember.js';
import { short } from '../decision/situation.js';
import { FollowedPulls } from '../store/followed-pulls.js';
import type { FollowedPull } from '../store/pull-request.entity.js';

/** Who decides, and what they were shown. */
export interface Decider {
  orgId: string;
  actor: string;
  headSha?: string | undefined;
  need?: PullNeed | undefined;
}

/** What a person can decide about a followed pull request. Each decision has their name, and is bound to the head that they saw. */
@Injectable()
export class PeopleDecisions {
  constructor(
    private readonly db: Database,
    private readonly pulls: FollowedPulls,
  ) {}

  resume(id: string, decider: Decider): Promise<void> {
    return this.change(id, decider, (pull) => {
      const { need, state, reason } = pull;
      if (!isHold(need)) throw conflict('not_held', `${pull.ref} is not held. ${reason}`);
      noteResumed(pull, need);
      const text = `${decider.actor} let ${state === 'open' ? 'it' : 'merging'} go on.`;
      return { text, changes: { answer: state === 'open' ? 'wait' : 'over', need: null, reason: text } };
    });
  }

  stop(id: string, decider: Decider): Promise<void> {
    return this.change(id, decider, (pull) => {
      const { ref, state, memory, failures } = pull;
      if (state === 'stopped') return undefined;
      if (state !== 'open') throw conflict('not_followed', `${ref} is ${state}.`);
      if (memory.merging && !memory.merging.isQueued && !failures)
        throw conflict('being_merged', `${ref} is being merged at this moment.`);
      const text = `${decider.actor} stopped following it.`;
      memory.stopped = text;
      return { text, changes: { state: 'stopped', answer: 'over', need: null, reason: text } };
    });
  }

  revert(id: string, decider: Decider): Promise<void> {
    return this.change(id, decider, ({ ref, need, memory }) => {
      if (need !== 'broke-base')
        throw conflict('nothing_to_revert', `The base has not turned red on a merge of ${ref}.`);
      if (memory.revert && !memory.revert.failure) return undefined;
      memory.revert = { url: null };
      memory.writes.push({ kind: 'revert' });
      return { text: `${decider.actor} asked for a revert.`, changes: {} };
    });
  }

  /** `decide` may change the memory. It returns nothing when what is asked for is so already. */
  private change(
    id: string,
    { orgId, actor, headSha, need }: Decider,
    decide: (pull: FollowedPull) => { text: string; changes: Partial<FollowedPull> } | undefined,
  ): Promise<void> {
    return this.db.transaction(async () => {
      const pull = await this.pulls.lock(orgId, id);
      if (headSha && !pull.headSha.startsWith(headSha.toLowerCase()))
        throw conflict(
          'head_moved',
          `The head of ${pull.ref} is ${short(pull.headSha)}, not ${short(headSha)}. Look at that one first.`,
        );
      if (need && need !== pull.need)
        throw conflict('need_changed', `${pull.ref} no longer waits for that. ${pull.reason}`);
      const decided = decide(pull);
      if (!decided) return;
      const { text, changes } = decided;
      const entry = { at: new Date().toISOString(), kind: 'person', text, headSha: pull.headSha, by: actor } as const;
      await this.pulls.save({ ...pull, ...changes }, [entry]);
      if (changes.state) await this.pulls.announce(pull, 'pull_request.ended', text, actor);
      await this.pulls.wake(id);
    });
  }
}
