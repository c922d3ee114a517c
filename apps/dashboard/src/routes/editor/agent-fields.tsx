import type { SourceAccountDto } from '#sdk';
import { useProjects, usePromptAgents, useWorkflows } from '../../api/lists.js';
import { useSources } from '../../api/sources.js';
import { FieldRow, PickField } from '../../forms/fields.js';
import { GroupMessages, useForm } from '../../forms/form.js';
import { textAt, textsAt } from '../../forms/paths.js';
import { PULL_REQUEST_TRIGGERS } from '../route-model.js';
import { accountPartsOf, useTriggerType } from './suggestions.js';

const AGENT = 'target.agentRef';
const WORKFLOW = 'target.workflowId';

/** The field is shown only if there is a workflow. Picking one clears the agent. */
function WorkflowField() {
  const { draft, set } = useForm();
  const names = useWorkflows().data?.map(({ id }) => id) ?? [];
  if (!names.length && !textAt(draft, WORKFLOW)) return null;
  return (
    <PickField
      clearable
      path={WORKFLOW}
      label="Or a workflow"
      placeholder="None"
      hint="The prompt is its input."
      names={names}
      onPick={(id) => id && set(AGENT, {})}
    />
  );
}

/** The fields that name the agent by its account on one source. They show when the trigger allows them, or they are filled. */
function AccountFields({ provider, account: { kind, id, host } }: { provider: string; account: SourceAccountDto }) {
  const { draft, set } = useForm();
  const type = useTriggerType();
  const agents = usePromptAgents();
  const project = useProjects().data?.find((one) => textsAt(draft, 'trigger.projectId').includes(one.id));
  const stated = textAt(draft, 'trigger.provider');
  const [idPath, hostPath] = [`${AGENT}.${id.name}`, `${AGENT}.${host.name}`];
  const [hasId, hasHost] = [!!textAt(draft, idPath), !!textAt(draft, hostPath)];
  const names = accountPartsOf(agents, provider, 'id');
  if (kind === 'login') {
    const isAllowed = PULL_REQUEST_TRIGGERS.includes(type)
      ? (stated || project?.provider || provider) === provider
      : stated === provider && ['ticket', 'comment'].includes(type);
    const hint = type === 'comment' ? 'The comment must mention it.' : 'It must be an assignee or a reviewer.';
    return (
      (hasId || isAllowed) && (
        <PickField clearable path={idPath} label={id.label} placeholder="Optional" names={names} hint={hint} />
      )
    );
  }
  const workspaceOf = (user: string | undefined) =>
    agents.flatMap(({ accounts }) => accounts).find((one) => one.provider === provider && one.id === user)?.host ??
    undefined;
  return (
    <>
      {(hasId || (stated === provider && type === 'ticket')) && (
        <PickField
          clearable
          path={idPath}
          label={`Or its ${id.label}`}
          hint="It must be the assignee or the delegate."
          names={names}
          onPick={(user) => set(hostPath, workspaceOf(user))}
        />
      )}
      {(hasId || hasHost) && (
        <PickField clearable path={hostPath} label={host.label} names={accountPartsOf(agents, provider, 'host')} />
      )}
    </>
  );
}

export function AgentFields() {
  const { set } = useForm();
  const agents = usePromptAgents();
  const sources = useSources();
  return (
    <>
      <FieldRow>
        <PickField
          clearable
          path={`${AGENT}.profile`}
          label="Agent"
          placeholder="Pick an agent"
          names={agents.map(({ profile }) => profile)}
          onPick={(profile) => profile && set(WORKFLOW, undefined)}
        />
        {sources.map(
          ({ provider, account }) => account && <AccountFields key={provider} provider={provider} account={account} />,
        )}
        <WorkflowField />
      </FieldRow>
      <GroupMessages path={AGENT} />
    </>
  );
}
