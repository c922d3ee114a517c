import { z } from 'zod';
import { EVENT_TYPES } from '../event-types.js';
import { termsSchema } from '../lanes/terms.js';
import { emailSchema } from '../person.js';
import { nonBlank, suggest } from '../problems.js';
import { idSchema, ROUTE_LIMITS, secondsSchema, TRIGGER_TYPES, type TriggerType } from '../route/route-schema.js';

export const WORKFLOW_LIMITS = { steps: 200, loops: 20, inputs: 10, approvers: 50, perOrganization: 1000 };
export const DEFAULT_MAX_LOOPS = 3;
const DEFAULT_SHELL_TIMEOUT_SECONDS = 600;

const isRoutable = (type: unknown): type is TriggerType => TRIGGER_TYPES.some((known) => known === type);

/** Tracker events are left out, because only routes check who caused them. A workflow's inner events are too frequent. */
export const WORKFLOW_EVENTS = EVENT_TYPES.filter(
  (type) => type !== 'workflow.skipped' && type !== 'workflow.step_started' && type !== 'workflow.step_ended',
).filter((type) => !isRoutable(type));

const template = nonBlank(ROUTE_LIMITS.prompt);

const name = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,49}$/, 'must be a letter and then up to 49 letters, digits, _ and -')
  .describe('Unique in the workflow. Later steps know it as `{{steps.NAME.…}}`.');

const loop = {
  onFail: z
    .string()
    .max(50)
    .optional()
    .describe('An earlier step to go back to, with the failure, when this one fails.'),
  maxLoops: z
    .int()
    .min(1)
    .max(WORKFLOW_LIMITS.loops)
    .optional()
    .describe('How often it may go back in one run. 3 by default.'),
};

const agentStep = z.strictObject({
  name,
  type: z.literal('agent'),
  agent: nonBlank(100).describe("The agent's profile."),
  prompt: template.describe('A template with `{{variables}}`.'),
  wait: z.boolean().default(false).describe('Wait for its run, and fail if that fails.'),
  passIf: z
    .string()
    .max(ROUTE_LIMITS.pattern)
    .optional()
    .describe("A regular expression. The step fails unless the agent's summary matches it."),
  timeoutSeconds: secondsSchema.optional().describe("By default the starting route's, or else 1800."),
  execution: termsSchema.optional().describe('Checks, contract and lane, as in a route.'),
  ...loop,
});

const shellStep = z.strictObject({
  name,
  type: z.literal('shell'),
  runner: nonBlank(200).describe("The runner's name. Its config must have an agent whose executor is `shell`."),
  agent: nonBlank(100).optional().describe('Which of its shell agents, if it has several.'),
  command: nonBlank(10_000).describe('Given to `/bin/sh` as written. It takes no variables.'),
  inputs: z
    .record(z.string().regex(/^[A-Z][A-Z0-9_]{0,49}$/, 'must be capitals, digits and _'), z.string().max(10_000))
    .refine((inputs) => Object.keys(inputs).length <= WORKFLOW_LIMITS.inputs, 'must be at most 10 entries')
    .optional()
    .describe('Templates. The command gets each as the environment variable `INPUT_` and its name.'),
  timeoutSeconds: secondsSchema.default(DEFAULT_SHELL_TIMEOUT_SECONDS).describe('After this it is killed, and fails.'),
  ...loop,
});

const gateStep = z.strictObject({
  name,
  type: z.literal('gate'),
  message: template.describe('What the person is asked. A template.'),
  approvers: z
    .array(emailSchema)
    .min(1)
    .max(WORKFLOW_LIMITS.approvers)
    .optional()
    .describe('The addresses of the people who may answer. By default, any member or admin may.'),
  excludeRequester: z.boolean().optional().describe('Whoever asked for the work may not answer.'),
});

const noteStep = z.strictObject({
  name,
  type: z.literal('note'),
  text: nonBlank(10_000).describe('The line to record. A template.'),
  ...loop,
});

const oneOf = (types: string) => ({
  error: ({ code }: { code: string }) => (code === 'invalid_union' ? `must be one of ${types}` : undefined),
});

const triggerSchema = z.discriminatedUnion(
  'type',
  [
    z.strictObject({ type: z.literal('manual') }),
    z.strictObject({
      type: z.literal('schedule'),
      everyMinutes: z.number().min(0.01).max(527_040).describe('The time between starts. The first is at once.'),
    }),
    z.strictObject({
      type: z.literal('event'),
      event: z
        .enum(WORKFLOW_EVENTS, {
          error: ({ input }) =>
            isRoutable(input)
              ? "is a tracker's event. Give a route this workflow as its target instead"
              : `must be a type of event, such as run.failed.${suggest(String(input), WORKFLOW_EVENTS)}`,
        })
        .describe('Each new event of this type starts it once.'),
      projectId: nonBlank(100).optional().describe("Only this project's events."),
      actor: nonBlank(200).optional().describe('Only events with this actor, which for the end of a run is its agent.'),
    }),
  ],
  oneOf('manual, schedule, event'),
);

export const workflowSchema = z.strictObject({
  id: idSchema.max(80).optional().describe('Unique in the organization. Routes name it as `target.workflowId`.'),
  name: nonBlank(200).describe('A name for people.'),
  description: z.string().max(2000).optional().describe('What it is for.'),
  enabled: z.boolean().default(true).describe('A disabled workflow is not started. Its runs in flight go on.'),
  trigger: triggerSchema
    .default({ type: 'manual' })
    .describe('What starts it by itself. A person or a route can start any workflow.'),
  steps: z
    .array(z.discriminatedUnion('type', [agentStep, shellStep, gateStep, noteStep], oneOf('agent, shell, gate, note')))
    .min(1)
    .max(WORKFLOW_LIMITS.steps),
});

export type WorkflowDraft = z.output<typeof workflowSchema>;
export type Workflow = WorkflowDraft & { id: string };
export type WorkflowInput = z.input<typeof workflowSchema>;
export type WorkflowStep = Workflow['steps'][number];
export type StepOf<Type extends WorkflowStep['type']> = Extract<WorkflowStep, { type: Type }>;

export const TRIGGER_FIELDS = ['type', 'ref', 'url', 'projectId', 'runId', 'actor'] as const;

/** The variables that every step may use. */
export const WORKFLOW_VARIABLES = [
  'input',
  'title',
  'round',
  'workflow.id',
  'workflow.runId',
  'failure.step',
  'failure.output',
  ...TRIGGER_FIELDS.map((field) => `trigger.${field}`),
];

const RUN_RESULT_FIELDS = ['output', 'summary', 'status', 'error', 'runId'] as const;

/** What `{{steps.NAME.…}}` may end in. */
export function resultFieldsOf(step: WorkflowStep) {
  if (step.type === 'gate') return ['note', 'by'] as const;
  if (step.type === 'note') return ['output'] as const;
  return step.type === 'shell' || step.wait ? RUN_RESULT_FIELDS : (['requestId'] as const);
}

/** Each of a step's templates, with its path within the step. */
export function templatesOf(step: WorkflowStep): [string[], string][] {
  if (step.type === 'agent') return [[['prompt'], step.prompt]];
  if (step.type === 'gate') return [[['message'], step.message]];
  if (step.type === 'note') return [[['text'], step.text]];
  return Object.entries(step.inputs ?? {}).map(([name, template]) => [['inputs', name], template]);
}
