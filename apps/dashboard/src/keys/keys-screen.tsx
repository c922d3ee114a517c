import { Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Plus } from 'lucide-react';
import { useState } from 'react';
import type { KeyDto, MintedKeyDto } from '#sdk';
import { capitalised, hasKeyEnded } from '#wording';
import { useKeys, usePeople } from '../api/lists.js';
import { useSession } from '../api/session.js';
import { FormDialogButton } from '../forms/form-dialog.js';
import { WriteButton } from '../ui/action-button.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { Page, Section } from '../ui/page.js';
import { SecretDialog } from '../ui/secret-dialog.js';
import { Loaded } from '../ui/states.js';
import { Caption, Dim } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';
import { KeyDialog } from './key-dialog.js';
import { MadeKeysField } from './made-keys-field.js';

const timeOrNever = (at: string | null) => (at ? <RelativeTime at={at} /> : 'Never');

/** The second line holds what must show on a phone too. */
function KeyName({ apiKey }: { apiKey: KeyDto }) {
  const { id, name, agentProfile, prefix, personId, madeBy, expiresAt } = apiKey;
  const owner = usePeople().data?.find((person) => person.id === personId)?.name ?? madeBy;
  return (
    <>
      <Text fw={500}>
        {name}
        {agentProfile && agentProfile !== name && <Dim> · {agentProfile}</Dim>}
        {id === useSession().me.key.id && <Dim> · this browser</Dim>}
      </Text>
      <Caption>
        <code>{prefix}…</code>
        {personId ? ` · ${owner}'s own` : madeBy && ` · made by ${madeBy}`}
        {expiresAt && !hasKeyEnded(apiKey) && (
          <>
            {' '}
            · expires <RelativeTime at={expiresAt} />
          </>
        )}
      </Caption>
    </>
  );
}

function RevokeButton({ apiKey: { id, name, managedBy, personId } }: { apiKey: KeyDto }) {
  const { me } = useSession();
  if (managedBy === 'environment') {
    return <Caption title="It comes from the server's environment. Change it there.">Built in</Caption>;
  }
  const needs = personId && personId === me.person?.id ? 'viewer' : 'admin';
  return (
    <FormDialogButton
      danger
      button={{ size: 'xs', needs, 'aria-label': `Revoke ${name}`, children: 'Revoke' }}
      title={`Revoke “${name}”?`}
      verb="Revoke key"
      initial={{ withKeys: false }}
      draftName={`revocation of ${id}`}
      submit={(api, query) => api.revokeKey({ path: { id }, query })}
      done={`Revoked the key “${name}”.`}
    >
      <Text>
        Whatever uses it stops working at once, and every browser or terminal that it signed in is signed out. This
        cannot be undone.
      </Text>
      <MadeKeysField makerId={id} />
    </FormDialogButton>
  );
}

const IDENTITY: Column<KeyDto>[] = [
  { header: 'Name', wrap: true, cell: (key) => <KeyName apiKey={key} /> },
  {
    header: 'Access',
    width: 100,
    phoneWidth: 84,
    cell: ({ scope, readOnly }) => (readOnly ? 'Read-only' : capitalised(scope)),
  },
  {
    header: 'Created',
    width: 100,
    from: 'desktop',
    dim: true,
    cell: ({ createdAt }) => <RelativeTime at={createdAt} />,
  },
  { header: 'Last used', width: 100, from: 'tablet', dim: true, cell: ({ lastUsedAt }) => timeOrNever(lastUsedAt) },
];

const ACTIVE: Column<KeyDto>[] = [
  ...IDENTITY,
  { header: 'Actions', hideHeader: true, width: 96, align: 'right', cell: (key) => <RevokeButton apiKey={key} /> },
];

const ENDED: Column<KeyDto>[] = [
  ...IDENTITY,
  {
    header: 'Ended',
    width: 186,
    phoneWidth: 96,
    dim: true,
    wrap: true,
    cell: ({ revokedAt, expiresAt }) => (
      <>
        {revokedAt ? 'Revoked' : 'Expired'} {timeOrNever(revokedAt ?? expiresAt)}
      </>
    ),
  },
];

export function KeysScreen() {
  const query = useKeys();
  const [isCreating, creating] = useDisclosure();
  const [made, setMade] = useState<MintedKeyDto>();
  const table = (title: string, columns: Column<KeyDto>[], keys: KeyDto[]) =>
    keys.length > 0 && (
      <Section title={title} count={keys.length}>
        <DataTable label={title} columns={columns} rows={keys.toReversed()} />
      </Section>
    );
  const add = (
    <WriteButton variant="filled" icon={Plus} onClick={creating.open}>
      New key
    </WriteButton>
  );
  return (
    <Page title="Keys" actions={add}>
      <Loaded query={query}>
        {(keys) => (
          <>
            {table(
              'Active',
              ACTIVE,
              keys.filter((key) => !hasKeyEnded(key)),
            )}
            {table('Revoked or expired', ENDED, keys.filter(hasKeyEnded))}
          </>
        )}
      </Loaded>
      {isCreating && <KeyDialog onMade={setMade} onClose={creating.close} />}
      {made && (
        <SecretDialog title="Your new key" what="key" secret={made.key} onClose={() => setMade(undefined)}>
          {made.scope === 'agent' ? (
            <>
              Give it to the agent as the bearer token of the MCP server at <code>/v1/agent/mcp</code>.
            </>
          ) : (
            <>
              Give it to {made.scope === 'runner' ? 'the runner' : 'the CLI'} as <code>PARALLAX_API_KEY</code>
              {made.scope === 'user' && ', or send it as a bearer token'}.
            </>
          )}
        </SecretDialog>
      )}
    </Page>
  );
}
