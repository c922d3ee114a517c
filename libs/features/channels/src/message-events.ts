import { Injectable } from '@nestjs/common';
import { itemEvents, Items, repositoryOf, type Project } from '#domain/projects';
import { postedKeyOf, Routes, ROUTES_BY_PROJECT } from '#pipeline/routing';
import { Database } from '#platform/database';
import { EventLog } from '#platform/events';
import { Queues } from '#platform/queue';
import { targetOf, toItem, type MatchInput } from '#rules';
import type { MessageDto } from './channel.dto.js';
import { refOfChannel } from './channels.js';
import type { Sender } from './messages.js';

/**
 * Raises a message's events, in the transaction that posts it. Each agent's part in a channel is an item of its own, so
 * one message can start several agents, and what comes while an agent is busy merges into its next run.
 */
@Injectable()
export class MessageEvents {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly queues: Queues,
    private readonly items: Items,
    private readonly routes: Routes,
  ) {}

  async raiseFor(orgId: string, message: MessageDto, sender: Sender): Promise<void> {
    if (sender.kind === 'notice') return;
    const listening = await this.db.sql<Project>`
        SELECT * FROM projects WHERE org_id = ${orgId} AND removed_at IS NULL AND id IN (
          SELECT project_id FROM ${ROUTES_BY_PROJECT}
          WHERE r.org_id = ${orgId} AND definition->'trigger'->>'type' = 'message' AND definition->'enabled' = 'true')
        ORDER BY id`;
    for (const project of listening) await this.raise(project, message, sender);
  }

  private async raise(project: Project, { channel, seq, body }: MessageDto, { name: author, run }: Sender) {
    const { id: projectId, orgId, uid } = project;
    const by = { actor: author, cause: 'message', causeRunId: run?.id, depth: run?.depth };
    const occurrences = [
      { type: 'message' as const, id: String(seq), author, body, url: '', label: channel, trusted: true },
    ];
    const itemFor = (target?: string) => {
      const ref = refOfChannel(channel, target);
      return toItem({
        projectId,
        provider: project.provider,
        ref,
        title: `Messages in ${channel}`,
        repository: repositoryOf(project),
      });
    };
    const matchInput: MatchInput = { type: 'message', item: itemFor(), changes: null, occurrences };

    const routesByTarget = new Map<string | undefined, string[]>();
    for (const matcher of (await this.routes.setFor(project)).matchers) {
      const { profile } = targetOf(matcher.route);
      if (matcher.matches(matchInput) && !(run && profile === author))
        routesByTarget.set(profile, [...(routesByTarget.get(profile) ?? []), matcher.route.id]);
    }
    if (run?.trigger.byStranger && routesByTarget.size) {
      const about = { ...by, orgId, projectId, ref: matchInput.item.ref, type: 'message' as const };
      return this.log.note(about, 'no route sees it, because a stranger started the run that wrote it');
    }
    // An event is raised even if no route matches, so that the log says why nothing fired.
    if (!routesByTarget.size) routesByTarget.set(undefined, []);

    for (const [target, only] of routesByTarget) {
      const snapshot = itemFor(target);
      const stored = await this.items.ensure(project, postedKeyOf(project, snapshot.ref), snapshot);
      const own = run && {
        runId: run.id,
        routeId: run.routeId ?? run.trigger.onBehalfOfRoute ?? null,
        before: snapshot,
      };
      const change = { type: 'message', changes: null, revision: `message ${seq}`, posted: true } as const;
      await this.log.append(itemEvents({ ...stored, snapshot }, { ...change, occurrences, only, own }, by));
    }
    this.queues.wake('route', uid);
  }
}
