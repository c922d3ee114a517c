import type { KeyCreateDto, MintedKeyDto, Parallax } from '#sdk';
import { useAgents } from '../api/lists.js';
import { ChoiceField, FieldRow, TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';

const ACCESS = {
  full: { scope: 'user' },
  read: { scope: 'user', readOnly: true },
  runner: { scope: 'runner' },
} satisfies Record<string, KeyCreateDto>;

const AGENT = 'agent:';

interface Draft {
  name?: string;
  access: keyof typeof ACCESS | `${typeof AGENT}${string}`;
  days?: number;
}

function create(api: Parallax, { name, access, days }: Draft) {
  const expiresAt = days ? new Date(Date.now() + days * 86_400_000).toISOString() : undefined;
  const reach: KeyCreateDto = access.startsWith(AGENT)
    ? { scope: 'agent', agentProfile: access.slice(AGENT.length) }
    : ACCESS[access as keyof typeof ACCESS];
  return api.createKey({ body: { ...reach, name, expiresAt } });
}

export function KeyDialog({ onMade, onClose }: { onMade: (key: MintedKeyDto) => void; onClose: () => void }) {
  const agents = useAgents().data ?? [];
  return (
    <FormDialog
      title="New key"
      verb="Create key"
      initial={{ access: 'full' }}
      submit={create}
      onSuccess={onMade}
      onClose={onClose}
    >
      <TextField path="name" label="Name" placeholder="What it is for" />
      <FieldRow>
        <ChoiceField
          path="access"
          label="Access"
          choices={[
            ['full', 'User: everything'],
            ['read', 'User: read-only'],
            ['runner', 'Runner'],
            ...agents.map(({ profile }): [string, string] => [AGENT + profile, `Agent: ${profile}`]),
          ]}
        />
        <ChoiceField
          path="days"
          label="Expires"
          choices={[
            [undefined, 'Never'],
            [1, 'In a day'],
            [7, 'In 7 days'],
            [30, 'In 30 days'],
            [90, 'In 90 days'],
            [365, 'In a year'],
          ]}
        />
      </FieldRow>
    </FormDialog>
  );
}
