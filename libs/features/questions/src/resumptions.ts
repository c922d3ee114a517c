import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import type { StoredItem } from '#domain/projects';
import type { Run } from '#domain/runs';
import { Requests, UNTRUSTED, type Work, type WorkRequest } from '#pipeline/agent-lock';
import { isHeldAsUntrusted, mergeWork, type RouteWork } from '#pipeline/routing';
import type { Resumption } from '#rules';

export interface Answer {
  text: string;
  by: string;
  /** The event of the comment or message. An answer through the API has none. */
  eventId?: number;
}

const isRouteWork = (work: Work): work is RouteWork => work.kind === 'route';

/**
 * Makes the request of a run that asked again, with the answer. It keeps the request's kind and fields, so whoever made
 * the first one admits it, and finds its own work in the new run.
 */
@Injectable()
export class Resumptions {
  constructor(
    private readonly requests: Requests,
    private readonly agents: Agents,
  ) {}

  /** The caller holds the item's lock. */
  async request(run: Run, item: StoredItem | undefined, answer: Answer): Promise<WorkRequest> {
    const original = await this.requests.get(run.orgId, run.requestId);
    // An item has one request of each route or kind, so one that waits already takes the answer.
    const waiting = (item ? await this.requests.openFor([item.id]) : []).find(
      (open) => open.routeId === original.routeId && open.work.kind === original.work.kind && !isHeldAsUntrusted(open),
    );
    const work = {
      ...workFor(original.work, waiting?.work, item, answer),
      resumes: resumptionOf(run, original, answer),
    };
    if (waiting) {
      await this.requests.update({ ...waiting, work });
      return { ...waiting, work };
    }
    return this.requests.add({
      ...original,
      work,
      target: { profile: run.agentProfile },
      runnerId: (await this.runnerToReturnTo(run)) ?? original.runnerId,
      eventId: answer.eventId ?? original.eventId,
      depth: 1,
      retryOf: null,
      // What was cleared for the run that asked is cleared for this one. An answer clears nothing more.
      waived: run.trigger.byStranger ? [] : [UNTRUSTED],
    });
  }

  /** A lane and a session live on one runner, which matters only if several offer the agent. */
  private async runnerToReturnTo({ orgId, agentProfile, runnerId }: Run): Promise<string | undefined> {
    const [agent] = await this.agents.list(orgId, [agentProfile]);
    return agent && agent.runnerIds.length > 1 ? agent.runnerIds.find((id) => id === runnerId) : undefined;
  }
}

/** A route's work counts as asked for by the person who answered, so that the route's claim and clauses do not stop it. */
function workFor(original: Work, waiting: Work | undefined, item: StoredItem | undefined, { by }: Answer): Work {
  if (!isRouteWork(original)) return waiting ?? original;
  const merged = waiting && isRouteWork(waiting) ? mergeWork(original, waiting) : original;
  const asked: RouteWork = { ...merged, askedBy: by, wasClosed: !!item?.snapshot.isClosed };
  return asked;
}

function resumptionOf(run: Run, { work }: WorkRequest, { text, by }: Answer): Resumption {
  const { id: runId, agentProfile, execution, question } = run;
  return {
    runId,
    agentProfile,
    sessionId: run.sessionId ?? execution.sessionId,
    laneKey: execution.lane?.key,
    exchanges: [...(work.resumes?.exchanges ?? []), { question: question ?? '', answer: text, by }],
  };
}
