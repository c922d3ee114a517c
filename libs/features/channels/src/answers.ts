import { Injectable } from '@nestjs/common';
import type { Run } from '#domain/runs';
import { Requests } from '#pipeline/agent-lock';
import type { RouteWork } from '#pipeline/routing';
import { PARALLAX } from '#platform/events';
import { answerIn } from '#rules';
import { LONGEST_MESSAGE_BYTES, Messages, senderOf, type Sender } from './messages.js';

/** A character takes at most three bytes for each of its UTF-16 units, and a note goes before a cut answer. */
const LONGEST_ANSWER = Math.floor(LONGEST_MESSAGE_BYTES / 3) - 200;

/** Posts the answer to a message in the transaction that ends its run, so a crash neither loses nor repeats it. */
@Injectable()
export class Answers {
  constructor(
    private readonly requests: Requests,
    private readonly messages: Messages,
  ) {}

  async post(run: Run): Promise<void> {
    if (!run.routeId || run.trigger.type !== 'message') return;
    const { id, orgId, status, agentProfile, error } = run;
    const channel = (await this.requests.get<RouteWork>(orgId, run.requestId)).work.occurrences?.at(-1)?.label;
    const [sender, body]: [Sender, string] =
      status === 'completed'
        ? [senderOf(run), answerIn(run, LONGEST_ANSWER)]
        : [
            { kind: 'notice', name: PARALLAX, run },
            `Run ${id} of ${agentProfile} ${status === 'failed' ? `failed: ${error}` : 'was canceled.'}`,
          ];
    if (channel && body) await this.messages.post(orgId, channel, sender, body);
  }
}
