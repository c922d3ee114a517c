import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { Operation, PageQuery, readPage } from '#platform/http';
import { WorkflowRuns } from '../runs/workflow-runs.js';
import { AnswerSigner } from './answer-signer.js';
import { Approvers } from './approvers.js';
import { GateListDto, GateReplyDto, OneGateDto, SignedAnswerListDto, toGateDto } from './gate.dto.js';
import { Gates, type Reply } from './gates.js';

@Controller('v1')
export class GatesController {
  constructor(
    private readonly gates: Gates,
    private readonly runs: WorkflowRuns,
    private readonly signer: AnswerSigner,
    private readonly approvers: Approvers,
  ) {}

  @Get('gates')
  @Operation('List the gates that wait for a person', GateListDto)
  async listGates(@CurrentCaller() { orgId }: Caller, @Query() query: PageQuery): Promise<GateListDto> {
    const { rows, nextCursor } = await readPage(query, 'place', (last, limit) =>
      this.runs.list(orgId, { status: 'waiting' }, last, limit),
    );
    const gates = [];
    for (const { overview } of rows) gates.push(toGateDto(await this.gates.get(orgId, overview.gateId ?? '')));
    return { gates, nextCursor };
  }

  @Get('gates/:id')
  @Operation('Get a gate', OneGateDto)
  async getGate(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneGateDto> {
    const gate = await this.gates.get(caller.orgId, id);
    const { endedAt, gate: rules } = gate.attempt;
    return { gate: toGateDto(gate), obstacle: endedAt ? null : await this.approvers.obstacleFor(caller, rules) };
  }

  @Post('gates/:id/approve')
  @Requires('member')
  @ApiBody({ type: GateReplyDto, required: false })
  @Idempotent()
  @Operation('Approve a gate, and let its workflow go on', OneGateDto)
  approveGate(@CurrentCaller() caller: Caller, @Param('id') id: string, @Body() dto?: GateReplyDto) {
    return this.answer(caller, id, 'approved', dto);
  }

  @Post('gates/:id/reject')
  @Requires('member')
  @ApiBody({ type: GateReplyDto, required: false })
  @Idempotent()
  @Operation('Reject a gate, which ends its workflow run', OneGateDto)
  rejectGate(@CurrentCaller() caller: Caller, @Param('id') id: string, @Body() dto?: GateReplyDto) {
    return this.answer(caller, id, 'rejected', dto);
  }

  @Get('log/answers')
  @Operation('List the signed answers to gates, for a client to verify', SignedAnswerListDto)
  async listSignedAnswers(@CurrentCaller() { orgId }: Caller, @Query() query: PageQuery): Promise<SignedAnswerListDto> {
    const page = await readPage(query, 'eventId', (last = 0, limit) => this.signer.list(orgId, last, limit));
    return { publicKey: this.signer.publicKey, answers: page.rows, nextCursor: page.nextCursor };
  }

  private async answer(caller: Caller, id: string, verdict: Reply['verdict'], dto?: GateReplyDto): Promise<OneGateDto> {
    await this.gates.answer(caller, id, { ...dto, verdict });
    return this.getGate(caller, id);
  }
}
