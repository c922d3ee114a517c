import type { WorkflowInput } from '../workflow/workflow-schema.js';
import { placeholdersIn } from './placeholders.js';

const DELIVER =
  'If you were started in a checkout that was made for it, commit there. Otherwise open a pull request, and give its URL.';

const BUILD = `Do this work. ${DELIVER}

{{input}}

Say what you changed, where it is, and how you checked it.`;

const JUDGE = `Another agent was asked to do this:

{{input}}

It reports:

{{steps.build.output}}

Do not take its word. Look at the work itself and run its checks. Change nothing. List whatever must be mended, exactly enough that it can be.

Make the last line of your answer "PARALLAX_SUMMARY: PASS" if the work is right and complete, and otherwise "PARALLAX_SUMMARY: FAIL", each followed by a sentence on why.`;

const PLAN = `Plan this work, but do not begin it.

{{input}}

Read what you need to. Then give the steps, the files that each touches, the risks, and how the result will be checked. A person will read the plan and approve or reject it.`;

const IMPLEMENT = `Carry out this plan, which {{steps.approve.by}} has approved. If it turns out to be wrong, stop and say so rather than do something else. ${DELIVER}

The task:

{{input}}

The plan:

{{steps.plan.output}}

Their note, if any: {{steps.approve.note}}`;

const DRAFTS: { id: string; summary: string; workflow: WorkflowInput }[] = [
  {
    id: 'build-judge-fix',
    summary: 'One agent builds and another judges. What fails goes back with the findings, at most three times.',
    workflow: {
      id: 'build-judge-fix',
      name: 'Build, judge, fix',
      steps: [
        {
          name: 'build',
          type: 'agent',
          agent: '<AGENT_PROFILE>',
          wait: true,
          timeoutSeconds: 3600,
          prompt: BUILD,
          execution: { verify: ['auto'] },
        },
        {
          name: 'judge',
          type: 'agent',
          agent: '<JUDGE_PROFILE>',
          wait: true,
          prompt: JUDGE,
          passIf: '^\\W*PASS\\b',
          onFail: 'build',
          maxLoops: 3,
          execution: { lane: { name: 'build', readOnly: true } },
        },
      ],
    },
  },
  {
    id: 'plan-approve-implement',
    summary: 'An agent plans, a person approves the plan, and only then is it carried out.',
    workflow: {
      id: 'plan-approve-implement',
      name: 'Plan, approve, implement',
      steps: [
        {
          name: 'plan',
          type: 'agent',
          agent: '<AGENT_PROFILE>',
          wait: true,
          prompt: PLAN,
          execution: { lane: { readOnly: true } },
        },
        { name: 'approve', type: 'gate', message: 'May this plan be carried out?\n\n{{steps.plan.output}}' },
        {
          name: 'implement',
          type: 'agent',
          agent: '<AGENT_PROFILE>',
          wait: true,
          timeoutSeconds: 3600,
          prompt: IMPLEMENT,
          execution: { verify: ['auto'] },
        },
      ],
    },
  },
];

export const WORKFLOW_TEMPLATES = DRAFTS.map((draft) => ({
  ...draft,
  name: draft.workflow.name,
  placeholders: placeholdersIn(draft.workflow),
}));
