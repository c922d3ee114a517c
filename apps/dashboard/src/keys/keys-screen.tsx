import { Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Plus } from 'lucide-react';
import { useState } from 'react';
import type { KeyDto, MintedKeyDto } from '#sdk';
import { capitalised } from '#wording';
import { useKeys } from '../api/lists.js';
import { useSession } from '../api/session.js';
import { ActionButton, WriteButton } from '../ui/action-button.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { Page, Section } from '../ui/page.js';
import { SecretDialog } from '../ui/secret-dialog.js';
import { Loaded } from '../ui/states.js';
import { Caption } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';
import { KeyDialog } from './key-dialog.js';

const hasEnded = ({ revokedAt, expiresAt }: KeyDto) =>
  !!revokedAt || (!!expiresAt && Date.parse(expiresAt) <= Date.now());

const timeOrNever = (at: string | null) => (at ? <RelativeTime at={at} /> : 'Never');

function KeyName({ apiKey: { id, name, agentProfile } }: { apiKey: KeyDto }) {
  return (
    <>
      <Text span fw={500}>
        {name}
      </Text>
      {agentProfile && agentProfile !== name && (
        <Text span c="dimmed">
          {' '}
          · {agentProfile}
        </Text>
      )}
      {id === useSession().me.key.id && (
        <Text span c="dimmed">
          {' '}
          · this browser
        </Text>
      )}
    </>
  );
}

function RevokeButton({ apiKey: { id, name, managedBy } }: { apiKey: KeyDto }) {
  const isOwn = id === useSession().me.key.id;
  if (managedBy === 'environment') {
    return <Caption title="It comes from the server's environment. Change it there.">Built in</Caption>;
  }
  const body = `${isOwn ? 'This browser is signed in with it, and will be signed out.' : 'Whatever uses it stops working at once.'} This cannot be undone.`;
  return (
    <ActionButton
      size="xs"
      aria-label={`Revoke ${name}`}
      act={(api) => api.revokeKey({ path: { id } })}
      done={`Revoked the key “${name}”.`}
      confirmation={{ title: `Revoke “${name}”?`, body, verb: 'Revoke key', danger: true }}
    >
      Revoke
    </ActionButton>
  );
}

const IDENTITY: Column<KeyDto>[] = [
  { header: 'Name', cell: (key) => <KeyName apiKey={key} /> },
  { header: 'Starts with', width: 160, from: 'desktop', dim: true, cell: ({ prefix }) => <code>{prefix}…</code> },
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
  { header: 'Expires', width: 90, from: 'tablet', dim: true, cell: ({ expiresAt }) => timeOrNever(expiresAt) },
  { header: 'Actions', hideHeader: true, width: 96, align: 'right', cell: (key) => <RevokeButton apiKey={key} /> },
];

const ENDED: Column<KeyDto>[] = [
  ...IDENTITY,
  {
    header: 'Ended',
    width: 186,
    phoneWidth: 140,
    dim: true,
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
              keys.filter((key) => !hasEnded(key)),
            )}
            {table('Revoked or expired', ENDED, keys.filter(hasEnded))}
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
