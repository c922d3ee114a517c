import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Terms } from '#sdk';
import { usePromptAgents } from '../api/lists.js';
import { CheckField, FieldRow, Fields, NumberField, PickField, TagsField, TextField } from '../forms/fields.js';
import { GroupMessages, useForm } from '../forms/form.js';
import { differences, valueAt } from '../forms/paths.js';
import { Fold } from '../ui/fold.js';
import { Notice } from '../ui/notice.js';
import { Panel } from '../ui/page.js';

const CHECKS = ['auto', 'diff', 'gates', 'claims', 'pull-request', 'pull-request-checks'];

/** The keys come from the API's type, so a new term does not compile until it has a group in the form. */
const GROUP_OF: Record<keyof Terms, string> = {
  verify: 'Checks',
  reviewer: 'Checks',
  fixAttempts: 'Checks',
  lane: 'Lane',
  contract: 'Contract',
};

const TERMS = Object.keys(GROUP_OF) as (keyof Terms)[];

const TICKED: [unknown, unknown] = [true, undefined];

const givenIn = (draft: object) => TERMS.filter((term) => differences({}, valueAt(draft, ['execution', term])).length);

/** A group starts open if any of its terms is set, and opens whenever the server finds a problem in it. */
function TermGroup({ title, otherwise, children }: { title: string; otherwise: string; children: ReactNode }) {
  const { draft, problems } = useForm();
  const own = TERMS.filter((term) => GROUP_OF[term] === title);
  const isGiven = givenIn(draft).some((term) => own.includes(term));
  const hasProblem = problems.some(({ path }) => own.some((term) => path.startsWith(`execution.${term}`)));
  return (
    <Fold title={title} aside={isGiven ? 'Set' : otherwise} startsOpen={isGiven || hasProblem} padded>
      <Fields>{children}</Fields>
    </Fold>
  );
}

const PULL_REQUEST = 'execution.lane.pullRequest';

/** A setting that is cleared stays in the draft, since an emptied mapping is removed, and the pull request with it. */
function PullRequestFields() {
  const value = valueAt(useForm().draft, PULL_REQUEST);
  return (
    <>
      <CheckField path={PULL_REQUEST} label="Push it, and open a pull request" values={[value || true, undefined]} />
      {!!value && (
        <>
          <FieldRow>
            <TagsField keepEmpty path={`${PULL_REQUEST}.labels`} label="Its labels" placeholder="None" />
            <TagsField
              keepEmpty
              path={`${PULL_REQUEST}.reviewers`}
              label="People to review it"
              placeholder="Logins, or owner/team"
            />
          </FieldRow>
          <CheckField path={`${PULL_REQUEST}.draft`} label="Open it as a draft" />
        </>
      )}
    </>
  );
}

/** The checks, lane and contract in the `execution` of a route, a card, a step or a one-off run. */
export function TermsFields() {
  const agents = usePromptAgents();
  return (
    <Panel>
      <TermGroup title="Checks" otherwise="None, so the work stays unverified">
        <TagsField
          path="execution.verify"
          label="Must pass"
          placeholder="Such as auto"
          hint="auto is the diff and the gates in a lane, and otherwise a pull request's checks. gate:NAME is one gate."
          suggestions={CHECKS}
          prefersSuggestions
        />
        <FieldRow>
          <PickField
            clearable
            path="execution.reviewer"
            label="Reviewer"
            placeholder="None"
            hint="Reads the work once it has passed."
            names={agents.map(({ profile }) => profile)}
          />
          <NumberField
            path="execution.fixAttempts"
            label="Fix attempts"
            placeholder="2"
            hint="How often failed work goes back."
          />
        </FieldRow>
      </TermGroup>
      <TermGroup title="Lane" otherwise="A checkout, if the agent has a repository">
        <FieldRow>
          <TextField path="execution.lane.repository" label="Repository" placeholder="As the runner names it" />
          <TextField path="execution.lane.name" label="Lane name" placeholder="Runs of one name share it" />
        </FieldRow>
        <CheckField path="execution.lane.readOnly" label="Read-only: a throw-away checkout" values={TICKED} />
        <CheckField path="execution.lane.push" label="Push the branch once it has passed" values={TICKED} />
        <PullRequestFields />
        <GroupMessages path="execution.lane" />
      </TermGroup>
      <TermGroup title="Contract" otherwise="The agent's own limits">
        <FieldRow>
          <NumberField path="execution.contract.maxCostUsd" label="Cost cap" unit="dollars" />
          <NumberField path="execution.contract.maxTurns" label="Turn cap" unit="turns" />
        </FieldRow>
        <FieldRow>
          <TextField path="execution.contract.expectedModel" label="Expected model" placeholder="* is any text" />
          <NumberField path="execution.contract.contextWindow" label="Least context window" unit="tokens" />
        </FieldRow>
        <FieldRow>
          <TagsField path="execution.contract.allowedTools" label="Allowed tools" />
          <TagsField path="execution.contract.deniedTools" label="Denied tools" />
        </FieldRow>
      </TermGroup>
    </Panel>
  );
}

/** Warns of terms that are left on a route that starts a workflow. They are removed only when the person says so. */
export function LeftoverTerms() {
  const { draft, set, readOnly } = useForm();
  const given = givenIn(draft);
  if (!given.length) return null;
  const remove = (
    <Button
      size="xs"
      variant="default"
      disabled={readOnly}
      onClick={() => TERMS.forEach((term) => set(['execution', term], undefined))}
    >
      Remove them
    </Button>
  );
  return (
    <Notice tone="attention" actions={remove}>
      A workflow's steps have their own checks, lane and contract. This route still sets: {given.join(', ')}.
    </Notice>
  );
}
