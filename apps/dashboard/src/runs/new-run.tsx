import { useDisclosure } from '@mantine/hooks';
import { Plus } from 'lucide-react';
import { ParallaxError, type Parallax, type RunCreateDto } from '#sdk';
import { takesPrompts, useAgents } from '../api/lists.js';
import { CodeField, NumberField, PickField, TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { FieldRow } from '../forms/layout.js';
import { WriteButton, type WriteButtonProps } from '../ui/action-button.js';
import { useFollowUp } from '../ui/follow-up.js';
import { pathTo } from '../ui/paths.js';
import { TermsFields } from '../verification/terms-fields.js';

/** The server's own words for these two speak of posted events, which this form has no part in. */
async function start(api: Parallax, body: RunCreateDto) {
  const missing = [
    ...(body.agentProfile ? [] : [{ path: 'agentProfile', message: 'Choose an agent.' }]),
    ...(body.prompt?.trim() ? [] : [{ path: 'prompt', message: 'Write what the agent should do.' }]),
  ];
  if (missing.length) throw new ParallaxError('The form is incomplete.', undefined, 'invalid_request', missing);
  return api.createRun({ body });
}

export function NewRunButton(props: WriteButtonProps) {
  const followUp = useFollowUp();
  const [isOpen, { open, close }] = useDisclosure();
  const profiles =
    useAgents()
      .data?.filter(takesPrompts)
      .flatMap(({ profile, enabled }) => (enabled ? [profile] : [])) ?? [];
  const initial: RunCreateDto = profiles.length === 1 ? { agentProfile: profiles[0] } : {};
  return (
    <>
      <WriteButton icon={Plus} onClick={open} {...props}>
        New run
      </WriteButton>
      {isOpen && (
        <FormDialog
          title="Start a one-off run"
          verb="Start run"
          initial={initial}
          submit={start}
          onSuccess={({ queued }) => followUp(pathTo.request(queued))}
          onClose={close}
        >
          <PickField path="agentProfile" label="Agent" placeholder="Choose an agent" names={profiles} />
          <CodeField path="prompt" label="Prompt" placeholder="Sent as written" rows={8} />
          <FieldRow>
            <TextField path="title" label="Title" placeholder="The prompt's first line" />
            <NumberField path="timeoutSeconds" label="Time limit" placeholder="1800" unit="seconds" />
          </FieldRow>
          <TermsFields />
        </FormDialog>
      )}
    </>
  );
}
