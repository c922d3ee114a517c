import { Injectable, type OnModuleInit } from '@nestjs/common';
import { RunLifecycle, type Run } from '#domain/runs';
import { Requests } from '#pipeline/agent-lock';
import type { RouteWork } from '#pipeline/routing';
import { PARALLAX } from '#platform/events';
import { answerIn } from '#rules';
import { LONGEST_MESSAGE_BYTES, Messages, senderOf, type Sender } from './messages.js';

/** A character takes at most three bytes for each of its UTF-16 units, and a note goes before a cut answer. */
const LONGEST_ANSWER = Math.floor(LONGEST_MESSAGE_BYTES / 3) - 200;

/** Posts the answer to a message in the transaction that ends its run, so a crash neither loses nor repeats it. */
@Injectable()
export class Answers implements OnModuleInit {
  constructor(
    private readonly lifecycle: RunLifecycle,
    private readonly requests: Requests,
    private readonly messages: Messages,
  ) {}

  onModuleInit(): void {
    this.lifecycle.ended.on((run) => (run.routeId && run.trigger.type === 'message' ? this.answer(run) : undefined));
  }

  private async answer(run: Run): Promise<void> {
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
