import { useState } from 'react';
import type { KeyCreateDto, MintedKeyDto, Parallax } from '#sdk';
import { useAgents } from '../api/lists.js';
import { useSession } from '../api/session.js';
import { ChoiceField, FieldRow, TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';

const ACCESS = {
  own: { scope: 'user', owner: 'person' },
  ownRead: { scope: 'user', owner: 'person', readOnly: true },
  full: { scope: 'user', owner: 'organization' },
  read: { scope: 'user', owner: 'organization', readOnly: true },
  runner: { scope: 'runner' },
} satisfies Record<string, KeyCreateDto>;

const AGENT = 'agent:';

type Choice = [access: string, label: string];

const OWN_CHOICES: Choice[] = [
  ['own', 'Yours: what you can do'],
  ['ownRead', 'Yours: read-only'],
];

interface Draft {
  name?: string;
  access: keyof typeof ACCESS | `${typeof AGENT}${string}`;
  days?: number;
}

/** The expiry counts from `openedAt`, so that a repeated press sends the same call and makes no second key. */
function create(api: Parallax, { name, access, days }: Draft, openedAt: number) {
  const expiresAt = days ? new Date(openedAt + days * 86_400_000).toISOString() : undefined;
  const reach: KeyCreateDto = access.startsWith(AGENT)
    ? { scope: 'agent', agentProfile: access.slice(AGENT.length) }
    : ACCESS[access as keyof typeof ACCESS];
  return api.createKey({ body: { ...reach, name, expiresAt } });
}

export function KeyDialog({ onMade, onClose }: { onMade: (key: MintedKeyDto) => void; onClose: () => void }) {
  const agents = useAgents().data ?? [];
  const { me } = useSession();
  const [openedAt] = useState(Date.now);
  const shared: Choice[] = [
    ['full', 'User: everything'],
    ['read', 'User: read-only'],
    ['runner', 'Runner'],
    ...agents.map(({ profile }): Choice => [AGENT + profile, `Agent: ${profile}`]),
  ];
  return (
    <FormDialog<Draft, MintedKeyDto>
      title="New key"
      verb="Create key"
      initial={{ access: me.person ? 'own' : 'full' }}
      submit={(api, draft) => create(api, draft, openedAt)}
      onSuccess={onMade}
      onClose={onClose}
    >
      <TextField path="name" label="Name" placeholder="What it is for" />
      <FieldRow>
        <ChoiceField
          path="access"
          label="Access"
          choices={[...(me.person ? OWN_CHOICES : []), ...(me.role === 'admin' ? shared : [])]}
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
