import { isDialectBOrC } from './dialect.js';
import type { Execution, Outcome } from './execution.js';
import { unixSeconds } from './wire.js';

// A field left undefined here is absent on the wire.

export function pollView(execution: Execution): Record<string, unknown> {
  const { id, session, body, profile } = execution.submission;
  const common = {
    object: 'hermes.run',
    run_id: id,
    status: execution.status,
    session_id: session.id,
    created_at: unixSeconds(execution.createdAt),
    model: body.model ?? profile.alias,
  };
  return { ...common, ...(execution.dialect === 'C' ? canonicalFields(execution) : classicFields(execution)) };
}

export function terminalEventFields(execution: Execution, outcome: Outcome): object {
  const fields = { output: outcome.output, usage: usageView(execution), error: outcome.error };
  if (!isDialectBOrC(execution.dialect)) return fields;
  return {
    ...fields,
    runtime: outcome.usage && runtimeView(execution),
    completed: outcome.status === 'completed',
    partial: outcome.status === 'failed' && outcome.output !== undefined,
    interrupted: outcome.status === 'cancelled' || outcome.status === 'interrupted',
    turn_exit_reason: outcome.exitReason,
    pending_steer: execution.pendingSteer,
  };
}

function classicFields(execution: Execution): object {
  const { outcome, dialect, status } = execution;
  return {
    updated_at: unixSeconds(execution.updatedAt),
    last_event: execution.lastEvent,
    approval: dialect !== 'A' && status === 'waiting_for_approval' ? execution.shownApproval : undefined,
    ...(outcome && terminalEventFields(execution, outcome)),
  };
}

/** Dialect C never says in the poll why a run failed. */
function canonicalFields(execution: Execution): object {
  return {
    admission_id: execution.admissionId,
    execution_generation: execution.generation,
    pending_controls: execution.prompts.list().map(({ view }) => view),
    output: execution.outcome?.output ?? '',
    usage: usageView(execution) ?? {},
    runtime: execution.outcome && runtimeView(execution),
    ...(execution.survivedRestart && { model: undefined, runtime: undefined, created_at: undefined }),
  };
}

function usageView({ dialect, outcome }: Execution): object | undefined {
  if (!outcome?.usage || dialect === 'B') return outcome?.usage;
  const { cache_read_tokens, cache_write_tokens, ...withoutCache } = outcome.usage;
  return withoutCache;
}

function runtimeView({ dialect, runtime, submission: { body } }: Execution): object {
  const requested =
    runtime.route_source === 'global' ? undefined : { provider: body.provider ?? '', model: body.model ?? '' };
  // Real C gateways leave these empty: the model is only on the session.
  return { ...runtime, requested, ...(dialect === 'C' && { provider: '', model: '' }) };
}
