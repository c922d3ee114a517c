import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { Projects, repositoryOf, type Project } from '#domain/projects';
import { Admissions, Requests } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { EventLog, type Decision } from '#platform/events';
import { conflict, notFound } from '#platform/http';
import {
  acceptedTerms,
  changesBetween,
  DEFAULT_TIMEOUT_SECONDS,
  laneTerms,
  laneContextOfOneOff,
  NO_MEMBERS,
  parseRepositoryRef,
  plainExecution,
  titleFrom,
  toChanges,
  toItem,
  type Item,
  type Terms,
} from '#rules';
import { PostedEvents } from '../posted-events.js';
import { WORKSPACE_FIELDS, type PostedEventDto, type RunCreateDto } from './manual-run.dto.js';

interface PromptWork {
  kind: 'prompt';
  prompt: string;
  timeoutSeconds: number;
  terms?: Terms;
}

/** Work that a person starts. It joins the same line as everything else. */
@Injectable()
export class ManualRuns implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly admissions: Admissions,
    private readonly requests: Requests,
    private readonly agents: Agents,
    private readonly projects: Projects,
    private readonly posted: PostedEvents,
  ) {}

  onModuleInit(): void {
    this.admissions.register<PromptWork>('prompt', ({ request: { title, work }, runId }) => ({
      run: {
        route: null,
        routeVersion: null,
        trigger: { type: 'manual' },
        title,
        execution: {
          ...plainExecution(work.prompt, work.timeoutSeconds),
          ...laneTerms(work.terms ?? {}, laneContextOfOneOff(runId, work.terms)),
        },
      },
    }));
  }

  /** Returns the request's id. */
  async prompt(orgId: string, actor: string, profile: string, prompt: string, options: RunCreateDto): Promise<string> {
    const agent = (await this.agents.list(orgId)).find((candidate) => candidate.profile === profile);
    if (!agent) throw notFound('agent', profile);
    if (!agent.enabled) throw conflict('agent_disabled', `The agent "${profile}" is disabled in its runner's config.`);
    const { runnerId = null } = options;
    if (runnerId && !agent.runnerIds.includes(runnerId)) throw notFound('runner', runnerId);

    const title = options.title ?? titleFrom(prompt);
    const work: PromptWork = {
      kind: 'prompt',
      prompt,
      timeoutSeconds: options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
      terms: acceptedTerms(options.execution),
    };
    return this.db.transaction(async () => {
      const { id } = await this.requests.add({ orgId, target: { profile }, runnerId, title, work });
      const decision: Decision = { outcome: 'dispatched', detail: `a one-off prompt for ${profile}`, requestId: id };
      await this.log.append([{ orgId, type: 'request.made', actor, cause: 'api', decision }]);
      return id;
    });
  }

  post(
    orgId: string,
    actor: string,
    event: PostedEventDto,
  ): Promise<{ eventId: number; decision: Decision | undefined }> {
    return this.db.transaction(async () => {
      const project = await this.projects.lockById(orgId, event.projectId);
      const snapshot = postedItem(event, project);
      const isNew = event.createdAt && project.watchedSince && new Date(event.createdAt) > project.watchedSince;
      const changes = event.changes ? toChanges(event.changes) : isNew ? changesBetween(NO_MEMBERS, snapshot) : null;
      return this.posted.route(
        project,
        snapshot,
        { type: event.type, changes, revision: event.revision ?? '' },
        { actor, cause: 'api' },
      );
    });
  }
}

function postedItem(event: PostedEventDto, project: Project): Item {
  const named = parseRepositoryRef(event.ref);
  return toItem({
    ...event,
    kind: event.prNumber || event.type.startsWith('pr_') ? 'pull_request' : 'issue',
    provider: event.provider ?? project.provider,
    number: event.prNumber ?? named?.number,
    repository: event.repository ?? named?.repository ?? repositoryOf(project),
    reviewers: event.requestedReviewers,
    workspaceId: WORKSPACE_FIELDS.map(({ name }) => Reflect.get(event, name) as string | undefined).find(Boolean),
  });
}
