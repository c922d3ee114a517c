import type { Parallax } from '#sdk';
import { TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { useFollowUp } from '../ui/follow-up.js';
import { pathTo } from '../ui/paths.js';

interface Draft {
  channel?: string;
  body?: string;
}

function create(api: Parallax, { channel = '', body = '' }: Draft) {
  return api.sendMessage({ path: { name: `#${channel.trim().replace(/^#/, '')}` }, body: { body } });
}

export function RoomDialog({ onClose }: { onClose: () => void }) {
  const followUp = useFollowUp();
  return (
    <FormDialog
      title="New room"
      verb="Create room"
      initial={{}}
      submit={create}
      onSuccess={({ message }) => followUp(pathTo.channel(message.channel))}
      onClose={onClose}
    >
      <TextField path="channel" label="Name" placeholder="releases" />
      <TextField path="body" label="First message" placeholder="What the room is for" />
    </FormDialog>
  );
}
