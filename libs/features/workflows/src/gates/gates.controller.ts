import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { z } from 'zod';
import { actorOf, CurrentCaller, Idempotent, type Caller } from '#platform/access';
import { decodeCursor, DEFAULT_PAGE_SIZE, Operation, PageQuery, toPage } from '#platform/http';
import { WorkflowRuns } from '../runs/workflow-runs.js';
import { GateListDto, GateReplyDto, OneGateDto, SignedAnswerListDto, toGateDto } from './gate.dto.js';
import { Gates, type Reply } from './gates.js';
import { AnswerSigner } from './answer-signer.js';

@Controller('v1')
export class GatesController {
  constructor(
    private readonly gates: Gates,
    private readonly runs: WorkflowRuns,
    private readonly signer: AnswerSigner,
  ) {}

  @Get('gates')
  @Operation('List the gates that wait for a person', GateListDto)
  async listGates(@CurrentCaller() { orgId }: Caller, @Query() query: PageQuery): Promise<GateListDto> {
    const { cursor, limit = DEFAULT_PAGE_SIZE } = query;
    const found = await this.runs.list(orgId, { status: 'waiting' }, decodeCursor(cursor, z.int()), limit + 1);
    const { rows, nextCursor } = toPage(found, limit, ({ place }) => place);
    const gates = [];
    for (const { overview } of rows) gates.push(toGateDto(await this.gates.get(orgId, overview.gateId ?? '')));
    return { gates, nextCursor };
  }

  @Get('gates/:id')
  @Operation('Get a gate', OneGateDto)
  async getGate(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneGateDto> {
    return { gate: toGateDto(await this.gates.get(orgId, id)) };
  }

  @Post('gates/:id/approve')
  @ApiBody({ type: GateReplyDto, required: false })
  @Idempotent()
  @Operation('Approve a gate, and let its workflow go on', OneGateDto)
  approveGate(@CurrentCaller() caller: Caller, @Param('id') id: string, @Body() dto?: GateReplyDto) {
    return this.answer(caller, id, 'approved', dto);
  }

  @Post('gates/:id/reject')
  @ApiBody({ type: GateReplyDto, required: false })
  @Idempotent()
  @Operation('Reject a gate, which ends its workflow run', OneGateDto)
  rejectGate(@CurrentCaller() caller: Caller, @Param('id') id: string, @Body() dto?: GateReplyDto) {
    return this.answer(caller, id, 'rejected', dto);
  }

  @Get('log/answers')
  @Operation('List the signed answers to gates, for a client to verify', SignedAnswerListDto)
  async listSignedAnswers(
    @CurrentCaller() { orgId }: Caller,
    @Query() { cursor, limit = DEFAULT_PAGE_SIZE }: PageQuery,
  ): Promise<SignedAnswerListDto> {
    const found = await this.signer.list(orgId, decodeCursor(cursor, z.int()) ?? 0, limit + 1);
    const { rows, nextCursor } = toPage(found, limit, ({ eventId }) => eventId);
    return { publicKey: this.signer.publicKey, answers: rows, nextCursor };
  }

  private async answer(caller: Caller, id: string, verdict: Reply['verdict'], dto?: GateReplyDto): Promise<OneGateDto> {
    await this.gates.answer(caller.orgId, id, { ...dto, verdict, by: actorOf(caller) });
    return this.getGate(caller, id);
  }
}
