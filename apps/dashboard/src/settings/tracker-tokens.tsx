import { Text } from '@mantine/core';
import { CircleCheck, CircleDashed, CircleX, KeyRound, Pencil, Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import type { IntegrationDto, Parallax, TokenSaveDto } from '#sdk';
import { useProjects } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { ChoiceField, FieldRow, SecretField, TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { PROVIDER_NAMES } from '../projects/project-status.js';
import { WriteButton } from '../ui/action-button.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { Section } from '../ui/page.js';
import { RowMenu } from '../ui/row-menu.js';
import { Empty } from '../ui/states.js';
import { Status, type StatusStyle } from '../ui/status.js';

type Draft = TokenSaveDto & Pick<IntegrationDto, 'provider'>;

const nameOf = ({ provider, projectId }: IntegrationDto) =>
  `${PROVIDER_NAMES[provider]}, ${projectId ? `for ${projectId}` : 'for every project'}`;

function tokenStyleOf({ lastError, accountLogin }: IntegrationDto): StatusStyle {
  if (lastError) return { label: 'Failing', tone: 'bad', icon: CircleX, meaning: lastError };
  if (accountLogin) return { label: accountLogin, tone: 'good', icon: CircleCheck };
  return { label: 'Not checked', tone: 'quiet', icon: CircleDashed, meaning: 'It was saved with its project.' };
}

const storedAs = ({ provider, projectId }: Draft, tokens: IntegrationDto[]) =>
  tokens.find((token) => token.provider === provider && token.projectId === (projectId ?? null));

function save(api: Parallax, { provider, ...body }: Draft, version: number) {
  const call = { body, query: { version } };
  return provider === 'github' ? api.saveGithubToken(call) : api.saveLinearToken(call);
}

async function reread(api: Parallax, draft: Draft) {
  const stored = storedAs(draft, (await api.listIntegrations()).integrations);
  const { provider, projectId } = draft;
  return {
    version: stored?.version ?? 0,
    document: { provider, projectId, apiUrl: stored?.apiUrl ?? undefined, token: '' },
  };
}

function remove(api: Parallax, { provider, projectId }: IntegrationDto) {
  const query = { projectId: projectId ?? undefined };
  return provider === 'github' ? api.deleteGithubToken({ query }) : api.deleteLinearToken({ query });
}

interface TokenDialogProps {
  replaced: IntegrationDto | null;
  tokens: IntegrationDto[];
  onClose: () => void;
}

function TokenDialog({ replaced, tokens, onClose }: TokenDialogProps) {
  // A new token may replace that of any tracker, so the versions of all are kept from when the dialog opened.
  const [seen] = useState(tokens);
  const initial: Draft = {
    provider: replaced?.provider ?? 'github',
    projectId: replaced?.projectId ?? undefined,
    apiUrl: replaced?.apiUrl ?? undefined,
    token: '',
  };
  return (
    <FormDialog
      title={replaced ? `Replace the token of ${nameOf(replaced)}` : 'Add a token'}
      verb="Verify and save"
      initial={initial}
      stored={{ what: 'this token', version: replaced?.version, reread }}
      submit={(api, draft, version) => save(api, draft, version ?? storedAs(draft, seen)?.version ?? 0)}
      onClose={onClose}
      done={({ accountLogin }) => (accountLogin ? `Saved the token of ${accountLogin}` : 'Token saved')}
    >
      {!replaced && (
        <Text c="dimmed">
          It serves every project of its tracker that has no credential of its own, and replaces the one that did.
        </Text>
      )}
      <FieldRow>
        <ChoiceField
          path="provider"
          label="Tracker"
          disabled={!!replaced}
          choices={[
            ['github', 'GitHub'],
            ['linear', 'Linear'],
          ]}
        />
        <TextField path="apiUrl" label="API address" placeholder="The usual one" />
      </FieldRow>
      <SecretField
        path="token"
        label="Token"
        hint="The tracker is asked whose it is. It is stored encrypted, and never shown."
      />
    </FormDialog>
  );
}

export function TrackerTokens() {
  const query = useApiQuery(['integrations'], (api) => api.listIntegrations());
  const fromConfig = new Set(useProjects().data?.flatMap(({ id, managedBy }) => (managedBy === 'config' ? id : [])));
  const [dialog, setDialog] = useState<{ replaced: IntegrationDto | null }>();
  const menu = (token: IntegrationDto) =>
    fromConfig.has(token.projectId ?? '') || (
      <RowMenu
        of={nameOf(token)}
        entries={[
          { label: 'Replace', icon: Pencil, open: () => setDialog({ replaced: token }) },
          {
            label: 'Remove',
            icon: Trash2,
            act: (api) => remove(api, token),
            done: 'Token removed',
            confirmation: {
              title: 'Remove this token?',
              body: token.usedBy.length ? `It is used by ${token.usedBy.join(', ')}.` : 'No project uses it.',
              verb: 'Remove token',
              danger: true,
            },
          },
        ]}
      />
    );
  const columns: Column<IntegrationDto>[] = [
    { header: 'Token', cell: nameOf },
    { header: 'Account', width: 170, phoneWidth: 124, cell: (token) => <Status status={tokenStyleOf(token)} /> },
    {
      header: 'Starts with',
      width: 130,
      from: 'desktop',
      dim: true,
      cell: ({ tokenPrefix }) => <code>{tokenPrefix}…</code>,
    },
    { header: 'Scopes', width: 140, from: 'desktop', dim: true, cell: ({ scopes }) => scopes.join(', ') },
    { header: 'Used by', from: 'tablet', dim: true, cell: ({ usedBy }) => usedBy.join(', ') || 'No project' },
    { header: 'Actions', hideHeader: true, width: 54, cell: menu },
  ];
  const add = (
    <WriteButton icon={Plus} onClick={() => setDialog({ replaced: null })}>
      Add token
    </WriteButton>
  );
  return (
    <Section
      title="Tracker credentials"
      description="A project's own credential comes before the organization's."
      actions={add}
    >
      <DataTable
        label="Tracker credentials"
        query={query}
        columns={columns}
        rows={query.data?.integrations}
        keyOf={nameOf}
        empty={
          <Empty
            icon={KeyRound}
            title="No tokens yet"
            description="With one for the organization, a new project needs only its repository or team."
          />
        }
      />
      {dialog && (
        <TokenDialog
          replaced={dialog.replaced}
          tokens={query.data?.integrations ?? []}
          onClose={() => setDialog(undefined)}
        />
      )}
    </Section>
  );
}
