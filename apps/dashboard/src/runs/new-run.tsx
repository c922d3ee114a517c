import { Plus } from 'lucide-react';
import type { Parallax, RunCreateDto } from '#sdk';
import { usePromptAgents } from '../api/lists.js';
import { CodeField, FieldRow, NumberField, PickField, TextField } from '../forms/fields.js';
import { FormDialogButton } from '../forms/form-dialog.js';
import { throwIfProblems } from '../forms/form.js';
import type { WriteButtonProps } from '../ui/action-button.js';
import { pathTo } from '../ui/links.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';
import { TermsFields } from '../verification/terms-fields.js';

/** The agent and prompt are checked here, since the server's errors for them mention posted events. */
async function start(api: Parallax, body: RunCreateDto) {
  throwIfProblems([
    ...(body.agentProfile ? [] : [{ path: 'agentProfile', message: 'Choose an agent.' }]),
    ...(body.prompt?.trim() ? [] : [{ path: 'prompt', message: 'Write what the agent should do.' }]),
  ]);
  return api.createRun({ body });
}

export function NewRunButton(props: WriteButtonProps) {
  const navigate = useNavigateIfStillHere();
  const profiles = usePromptAgents().flatMap(({ profile, enabled }) => (enabled ? [profile] : []));
  const initial: RunCreateDto = profiles.length === 1 ? { agentProfile: profiles[0] } : {};
  return (
    <FormDialogButton
      button={{ icon: Plus, children: 'New run', ...props }}
      title="Start a one-off run"
      verb="Start run"
      initial={initial}
      draftName="new run"
      survivesReload
      submit={start}
      onSuccess={({ queued }) => navigate(pathTo.request(queued))}
    >
      <PickField path="agentProfile" label="Agent" placeholder="Choose an agent" names={profiles} />
      <CodeField path="prompt" label="Prompt" placeholder="Sent as written" rows={8} />
      <FieldRow>
        <TextField path="title" label="Title" placeholder="The prompt's first line" />
        <NumberField path="timeoutSeconds" label="Time limit" placeholder="1800" unit="seconds" />
      </FieldRow>
      <TermsFields />
    </FormDialogButton>
  );
}
