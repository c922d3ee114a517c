import { Injectable } from '@nestjs/common';
import { contentHashOf, truncate, withClosingInstruction, type StepOf, type Workflow, type WorkflowStep } from '#rules';
import { nameOfActor } from '#wording';
import { Requesters } from '../gates/requesters.js';
import { loopTarget } from './next-move.js';
import type { WorkflowRun } from './workflow-run.js';
import { ShellAgents } from './shell-agents.js';
import { StepRequests } from './step-requests.js';
import { abridged, failureHandedBack, render, renderWithFailure, shownAtGate } from './step-text.js';
import type { Requester, StepResult } from './workflow-events.js';
import type { Entry } from './workflow-runs.js';

/** At four bytes a character at worst, this fits in one environment variable on Linux. */
const LONGEST_INPUT = 30_000;

/** Nobody should approve what was cut, so a gate with more to show fails. */
const LONGEST_SHOWN = 200_000;

const TOO_LONG = { status: 'failed', error: 'Its text would be too long.' } as const;

const gateIdOf = ({ id, attempts }: WorkflowRun) => `${id}-${attempts.length + 1}`;

export function stepEnded(run: WorkflowRun, step: WorkflowStep, result: StepResult): Entry {
  const backTo = result.status === 'failed' ? loopTarget(run, step) : undefined;
  const said = result.error ?? result.summary;
  const detail = `step "${step.name}" ${result.status}${backTo ? `, back to "${backTo}"` : ''}${said ? `: ${said}` : ''}`;
  return { type: 'workflow.step_ended', data: { ...result, step: step.name, backTo }, detail };
}

/** The log entries for a step that starts. With a `result`, the step also ends at once. */
function startEntries(run: WorkflowRun, step: WorkflowStep, result?: StepResult, requestId?: string): Entry[] {
  const detail = `step "${step.name}" of "${run.name}" started`;
  const started: Entry = { type: 'workflow.step_started', data: { step: step.name, requestId }, detail };
  return result ? [started, stepEnded(run, step, result)] : [started];
}

/** Begins a step, and says what to log of that. */
@Injectable()
export class StepStarter {
  constructor(
    private readonly requests: StepRequests,
    private readonly shells: ShellAgents,
    private readonly requesters: Requesters,
  ) {}

  async start(run: WorkflowRun, workflow: Workflow, step: WorkflowStep): Promise<Entry[]> {
    if (step.type === 'agent') return this.askAgent(run, step);
    if (step.type === 'shell') return this.askShell(run, step);
    if (step.type === 'gate')
      return openGate(run, workflow, step, step.excludeRequester ? await this.requesters.of(run) : undefined);
    const line = abridged(render(run, step, step.text) ?? step.text, LONGEST_INPUT);
    return startEntries(run, step, { status: 'completed', output: line, summary: truncate(line, 1000) });
  }

  private async askAgent(run: WorkflowRun, step: StepOf<'agent'>): Promise<Entry[]> {
    const prompt = renderWithFailure(run, step, step.prompt);
    if (prompt === undefined) return startEntries(run, step, TOO_LONG);
    const assignment = { profile: step.agent, prompt: withClosingInstruction(prompt, step.prompt) };
    const requestId = await this.requests.make(run, step, assignment);
    return startEntries(run, step, step.wait ? undefined : { status: 'requested' }, requestId);
  }

  private async askShell(run: WorkflowRun, step: StepOf<'shell'>): Promise<Entry[]> {
    const shell = (await this.shells.finderFor(run.orgId))(step);
    if (typeof shell === 'string') return startEntries(run, step, { status: 'failed', error: shell });
    const failure = failureHandedBack(run);
    const inputs: Record<string, string> = failure ? { FAILURE: abridged(failure, LONGEST_INPUT) } : {};
    for (const [name, template] of Object.entries(step.inputs ?? {})) {
      const value = render(run, step, template);
      if (value === undefined) return startEntries(run, step, TOO_LONG);
      inputs[name] = abridged(value, LONGEST_INPUT);
    }
    return startEntries(
      run,
      step,
      undefined,
      await this.requests.make(run, step, { ...shell, prompt: step.command, inputs }),
    );
  }
}

/** An approval covers only what was shown. When a loop returns to the gate, it stands only if that is unchanged. */
function openGate(
  run: WorkflowRun,
  workflow: Workflow,
  step: StepOf<'gate'>,
  excluded: Requester[] | undefined,
): Entry[] {
  const message = renderWithFailure(run, step, step.message);
  if (message === undefined || message.length > LONGEST_SHOWN) return startEntries(run, step, TOO_LONG);
  const shown = shownAtGate(run, workflow, step, message);
  const contentHash = contentHashOf(shown);
  const { gate: earlier, by } =
    run.attempts.find((tried) => tried.step === step.name && tried.status === 'approved') ?? {};
  if (earlier?.contentHash === contentHash)
    return startEntries(run, step, {
      status: 'completed',
      summary: `The approval of ${nameOfActor(by ?? '')} stands, as nothing has changed.`,
    });

  const opened: Entry = {
    type: 'gate.opened',
    data: {
      step: step.name,
      gateId: gateIdOf(run),
      shown,
      contentHash,
      title: run.title,
      approvers: step.approvers,
      excluded,
    },
    detail: `"${run.name}" waits for a person at "${step.name}"`,
  };
  if (!earlier) return [opened];
  const detail = `the approval of "${step.name}" by ${by} lapsed, as what it showed has changed`;
  return [{ type: 'gate.lapsed', data: { gateId: earlier.gateId }, detail }, opened];
}
