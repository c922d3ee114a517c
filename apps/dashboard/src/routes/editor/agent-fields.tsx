import { usePromptAgents, useWorkflows } from '../../api/lists.js';
import { FieldRow, PickField } from '../../forms/fields.js';
import { GroupMessages, useForm } from '../../forms/form.js';
import { textAt } from '../../forms/paths.js';
import { PULL_REQUEST_TRIGGERS } from '../route-model.js';
import { useAgentLogins, useTriggerType } from './suggestions.js';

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

export function AgentFields() {
  const { draft, set } = useForm();
  const type = useTriggerType();
  const agents = usePromptAgents();
  const logins = useAgentLogins();
  const provider = textAt(draft, 'trigger.provider');
  const has = (field: string) => !!textAt(draft, `${AGENT}.${field}`);
  const byLogin =
    has('githubLogin') ||
    PULL_REQUEST_TRIGGERS.includes(type) ||
    (provider === 'github' && ['ticket', 'comment'].includes(type));
  const byLinearUser = has('linearUserId') || (provider === 'linear' && type === 'ticket');
  const workspaceOf = (user: string | undefined) =>
    agents.find(({ linearUserId }) => linearUserId === user)?.linearWorkspaceId ?? undefined;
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
        {byLogin && (
          <PickField
            clearable
            path={`${AGENT}.githubLogin`}
            label="GitHub login"
            placeholder="Optional"
            names={logins}
            hint={type === 'comment' ? 'The comment must mention it.' : 'It must be an assignee or a reviewer.'}
          />
        )}
        {byLinearUser && (
          <PickField
            clearable
            path={`${AGENT}.linearUserId`}
            label="Or its Linear user"
            hint="It must be the assignee or the delegate."
            names={agents.flatMap(({ linearUserId }) => linearUserId ?? [])}
            onPick={(user) => set(`${AGENT}.linearWorkspaceId`, workspaceOf(user))}
          />
        )}
        {(has('linearUserId') || has('linearWorkspaceId')) && (
          <PickField
            clearable
            path={`${AGENT}.linearWorkspaceId`}
            label="Linear workspace"
            names={agents.flatMap(({ linearWorkspaceId }) => linearWorkspaceId ?? [])}
          />
        )}
        <WorkflowField />
      </FieldRow>
      <GroupMessages path={AGENT} />
    </>
  );
}
