import { useParams } from 'react-router';
import type { OneWorkflowDto, WorkflowInput } from '#sdk';
import { describeResume } from '#wording';
import { usePauses } from '../../api/lists.js';
import { useApiQuery } from '../../api/queries.js';
import { hasStatus } from '../../api/query-client.js';
import { useReadOnly } from '../../api/session.js';
import { NOTHING_TO_LOSE } from '../../forms/leave-warning.js';
import { underId, useVersionedEdit } from '../../forms/versioned-edit.js';
import { ActionButton } from '../../ui/action-button.js';
import { ConfigNotice } from '../../ui/config-owned.js';
import { quoted } from '../../ui/format.js';
import { LinkButton } from '../../ui/links.js';
import { Notice } from '../../ui/notice.js';
import { Page } from '../../ui/page.js';
import { useNavigateIfStillHere } from '../../ui/redirect.js';
import { Empty, Loaded } from '../../ui/states.js';
import { StartButton, WorkflowMenu } from '../workflow-actions.js';
import { WORKFLOWS_PAGE } from '../workflow-model.js';
import { WorkflowEditor } from './workflow-editor.js';

const read = ({ workflow }: OneWorkflowDto) => ({
  version: workflow.version,
  document: workflow.definition as WorkflowInput,
});

function SavedWorkflow({ latest, isDeleted }: { latest: OneWorkflowDto; isDeleted: boolean }) {
  const navigate = useNavigateIfStillHere();
  const { workflow } = latest;
  const { id, definition, paused } = workflow;
  const isFromConfig = workflow.managedBy === 'config';
  const readOnly = useReadOnly() || isFromConfig;
  const { editor, notices } = useVersionedEdit({
    what: 'workflow',
    latest,
    isDeleted,
    read,
    replace: (api, body, version) => api.replaceWorkflow({ path: { id }, body, query: { version } }),
    restore: (api, draft) => api.saveWorkflow({ body: underId(id, draft), query: { version: 0 } }),
  });
  const actions = (
    <>
      <LinkButton to={`/workflows?workflow=${encodeURIComponent(id)}`}>Runs</LinkButton>
      <StartButton
        workflow={workflow}
        disabled={editor.isEdited}
        title={editor.isEdited ? 'Save it first.' : undefined}
      />
      <WorkflowMenu workflow={workflow} onDeleted={() => navigate('/workflows', { state: NOTHING_TO_LOSE })} />
    </>
  );
  const pauses = usePauses().data ?? [];
  const resume = (
    <ActionButton
      needs="member"
      size="xs"
      act={(api) => api.resumeWorkflow({ path: { id } })}
      done={describeResume(quoted(definition.name), { pauses })}
    >
      Resume
    </ActionButton>
  );
  return (
    <WorkflowEditor {...editor} title={definition.name} readOnly={readOnly} actions={actions}>
      {isFromConfig && <ConfigNotice what="This workflow">It can still be started and paused here.</ConfigNotice>}
      {notices}
      {paused && (
        <Notice tone="attention" title="Paused" actions={resume}>
          Nothing starts it. Its runs in flight go on.
        </Notice>
      )}
    </WorkflowEditor>
  );
}

export function WorkflowScreen() {
  const { id = '' } = useParams();
  const query = useApiQuery(['workflow', id], (api) => api.getWorkflow({ path: { id } }));
  const isGone = hasStatus(query.error, 404);
  if (query.data) return <SavedWorkflow key={id} latest={query.data} isDeleted={isGone} />;
  return (
    <Page title="Workflow" parent={WORKFLOWS_PAGE}>
      {isGone ? (
        <Empty title="There is no such workflow" description="It may have been deleted." />
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}
