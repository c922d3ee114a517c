import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { Credentials, Projects } from '#domain/projects';
import { isCanceling, RunControls, type Run } from '#domain/runs';
import { BoardView, Cards, CardStreams, runActor, type Card, type CardActor } from '#features/board';
import {
  channelOf,
  Channels,
  isRoom,
  Messages,
  Readers,
  senderOf,
  type MessageListDto,
  type OneMessageDto,
} from '#features/channels';
import { takesPrompts } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { PARALLAX } from '#platform/events';
import { conflict, notFound, OK, Refusal, type OkDto } from '#platform/http';
import { cardNumberIn, type CardColumn, type CardInput, type MessageInput, type ReadingInput } from '#rules';
import { toAgentCardDto, type AgentSelfDto, type OneAgentCardDto } from './agent.dto.js';
import { Allowances } from './allowances.js';
import { assertAgentMayMove, termsOfNewCard } from './card-rules.js';

const cardActorOf = (run: Run): CardActor =>
  runActor({ ...run, routeId: run.routeId ?? run.trigger.onBehalfOfRoute ?? null }, 'agent');

/** A stranger's words steer such a run, so it gets neither the board nor what others have said. */
function assertTrusted({ trigger }: Run): void {
  if (!trigger.byStranger) return;
  const message = 'A stranger started this run, so it may only post messages, ask a question and say that it is stuck.';
  throw new Refusal('forbidden', 'started_by_stranger', message);
}

/** All that an agent may do, over HTTP or MCP. Each action counts as its run's own change, in that run's chain. */
@Injectable()
export class AgentActions {
  constructor(
    private readonly db: Database,
    private readonly agents: Agents,
    private readonly allowances: Allowances,
    private readonly credentials: Credentials,
    private readonly projects: Projects,
    private readonly controls: RunControls,
    private readonly channels: Channels,
    private readonly messages: Messages,
    private readonly readers: Readers,
    private readonly cards: Cards,
    private readonly streams: CardStreams,
    private readonly board: BoardView,
  ) {}

  async describe(run: Run): Promise<AgentSelfDto> {
    const { id: runId, orgId, agentProfile: profile, title, depth, trigger } = run;
    const own = await this.cardOf(run);
    const others = trigger.byStranger ? [] : await this.agents.list(orgId);
    return {
      profile,
      channel: channelOf(profile),
      runId,
      title,
      ref: trigger.ref ?? null,
      depth,
      byStranger: !!trigger.byStranger,
      card: own ? (await this.readCard(run, own.number)).card : null,
      agents: others
        .filter((agent) => agent.profile !== profile && agent.enabled && takesPrompts(agent))
        .map((agent) => ({ profile: agent.profile, role: agent.role, isOnline: agent.liveRunnerIds.length > 0 })),
      left: await this.allowances.left(runId),
    };
  }

  async post(run: Run, input: MessageInput): Promise<OneMessageDto> {
    const channel = await this.channelFor(run, input.channel);
    return this.act(run, 'messages', async (mask) => ({
      message: await this.messages.post(run.orgId, channel, senderOf(run), mask(input.body)),
    }));
  }

  async read(run: Run, { channel: typed, after }: ReadingInput): Promise<MessageListDto> {
    assertTrusted(run);
    const channel = await this.channelFor(run, typed);
    const reader = channelOf(run.agentProfile);
    if (!isRoom(channel) && channel !== reader)
      throw new Refusal('forbidden', 'not_your_channel', `An agent reads rooms and its own channel, not ${channel}.`);
    // A new reader would start from now, and miss what was sent to the agent before it first looked.
    await this.readers.moveOn(run.orgId, channel, reader, 0);
    return this.readers.read(run.orgId, channel, { reader, after });
  }

  async readCard(run: Run, number: number): Promise<OneAgentCardDto> {
    assertTrusted(run);
    return { card: toAgentCardDto(await this.board.card(run.orgId, number)) };
  }

  async openCard(run: Run, input: CardInput): Promise<OneAgentCardDto> {
    assertTrusted(run);
    const { title, body = '', assignee, parents, reviewer } = input;
    if (reviewer && !(await this.agents.list(run.orgId, [reviewer])).length) throw notFound('agent', reviewer);
    const own = await this.cardOf(run);
    const origin = own?.origin ?? run.id;
    const number = await this.act(run, 'cards', async (mask) => {
      await this.allowances.spend(origin, 'descendants');
      const card = {
        title: mask(title),
        body: mask(body),
        parents,
        assignee: assignee ? { agent: assignee } : null,
        execution: termsOfNewCard(run, own, input),
      };
      return this.cards.open(run.orgId, card, cardActorOf(run), origin);
    });
    return this.readCard(run, number);
  }

  async comment(run: Run, number: number, body: string): Promise<OneAgentCardDto> {
    assertTrusted(run);
    await this.act(run, 'comments', (mask) => this.cards.comment(run.orgId, number, mask(body), cardActorOf(run)));
    return this.readCard(run, number);
  }

  async move(run: Run, number: number, to: CardColumn): Promise<OneAgentCardDto> {
    assertTrusted(run);
    const assertAllowed = (card: Card) => assertAgentMayMove(run, card, to);
    await this.act(run, 'moves', () => this.cards.move(run.orgId, number, to, cardActorOf(run), { assertAllowed }));
    return this.readCard(run, number);
  }

  ask(run: Run, question: string): Promise<OkDto> {
    return this.act(run, 'questions', async (mask) => {
      await this.controls.noteQuestion(run.orgId, run.id, mask(question.trim()));
      return OK;
    });
  }

  sayStuck(run: Run, given: string): Promise<OkDto> {
    const { id, orgId, agentProfile } = run;
    return this.act(run, 'reasons', async (mask) => {
      const reason = mask(given.trim());
      // The board is locked before a run.
      await this.projects.lockBoard(orgId);
      if (!(await this.controls.markStuck(orgId, id, reason))) return OK;
      const own = await this.cardOf(run);
      if (own && !own.archived) await this.cards.comment(orgId, own.number, `I am stuck: ${reason}`, cardActorOf(run));
      const notice = `Run ${id} of ${agentProfile} is stuck: ${reason}`;
      await this.messages.post(orgId, channelOf(agentProfile), { kind: 'notice', name: PARALLAX, run }, notice);
      return OK;
    });
  }

  private async act<Result>(
    run: Run,
    kind: Parameters<Allowances['spend']>[1],
    change: (mask: (text: string) => string) => Promise<Result>,
  ): Promise<Result> {
    if (isCanceling(run))
      throw conflict('run_canceled', 'This run has been asked to stop, and may change nothing more.');
    const mask = await this.credentials.maskerFor(run.orgId);
    return this.db.transaction(async () => {
      await this.allowances.spend(run.id, kind);
      return change(mask);
    });
  }

  private async channelFor({ orgId, agentProfile }: Run, typed: string | undefined): Promise<string> {
    return typed ? this.channels.resolve(orgId, typed) : channelOf(agentProfile);
  }

  /** The card that the run works on, as its assignee or for a route. A posted item with a card's ref is not one. */
  private async cardOf({ orgId, itemId, trigger }: Run): Promise<Card | undefined> {
    if (trigger.byStranger || !cardNumberIn(trigger.ref ?? '')) return undefined;
    const [row] = await this.db.sql<{ number: number }>`
      SELECT number FROM cards WHERE org_id = ${orgId} AND number = ${cardNumberIn(trigger.ref ?? '')} AND item_id = ${itemId}`;
    return row && (await this.streams.read(orgId, row.number)).card;
  }
}
