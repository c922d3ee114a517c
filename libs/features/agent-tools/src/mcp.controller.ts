import { All, Controller, Req, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { CurrentCaller, Idempotency, Requires, type Caller } from '#platform/access';
import { AgentActions } from './agent-actions.js';
import { CurrentRuns } from './current-runs.js';

/** It speaks JSON-RPC and describes itself, so it is left out of the OpenAPI document. */
@Controller('v1/agent/mcp')
@Requires('agent')
@ApiExcludeController()
export class McpController {
  constructor(
    private readonly runs: CurrentRuns,
    private readonly actions: AgentActions,
    private readonly idempotency: Idempotency,
  ) {}

  @All()
  async serve(@CurrentCaller() caller: Caller, @Req() request: Request, @Res() response: Response): Promise<void> {
    // An agent's own key connects between runs too, since Hermes lists a server's tools as it starts.
    if (caller.runId) await this.runs.of(caller);
    if (request.method !== 'POST') {
      const error = 'This MCP server keeps no session and opens no stream. Use POST.';
      return void response.status(405).set('Allow', 'POST').json({ error, code: 'method_not_allowed' });
    }
    // Loaded at first use, so that a start does not pay for the SDK.
    const { answerMcp } = await import('./mcp-server.js');
    await answerMcp(this.actions, this.idempotency, () => this.runs.of(caller), request, response);
  }
}
