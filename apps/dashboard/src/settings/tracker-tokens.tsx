import { Text } from '@mantine/core';
import { CircleCheck, CircleDashed, CircleX, KeyRound, Pencil, Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { tokenCalls, type IntegrationDto, type Parallax, type SourceDto, type TokenSaveDto } from '#sdk';
import { useProjects } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { sourceNameIn, useSource, useSources } from '../api/sources.js';
import { ChoiceField, FieldRow, SecretField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { useForm } from '../forms/form.js';
import { textAt } from '../forms/paths.js';
import { ApiUrlField } from '../projects/credential-fields.js';
import { WriteButton } from '../ui/action-button.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { Section } from '../ui/page.js';
import { RowMenu } from '../ui/row-menu.js';
import { Empty } from '../ui/states.js';
import { Status, type StatusStyle } from '../ui/status.js';

type Draft = TokenSaveDto & Pick<IntegrationDto, 'provider'>;

const tokenName = ({ provider, projectId }: IntegrationDto, sources: SourceDto[]) =>
  `${sourceNameIn(sources, provider)}, ${projectId ? `for ${projectId}` : 'for every project'}`;

function tokenStyleOf({ lastError, accountLogin }: IntegrationDto): StatusStyle {
  if (lastError) return { label: 'Failing', tone: 'bad', icon: CircleX, meaning: lastError };
  if (accountLogin) return { label: accountLogin, tone: 'good', icon: CircleCheck };
  return { label: 'Not checked', tone: 'quiet', icon: CircleDashed, meaning: 'It was saved with its project.' };
}

const storedAs = ({ provider, projectId }: Draft, tokens: IntegrationDto[]) =>
  tokens.find((token) => token.provider === provider && token.projectId === (projectId ?? null));

function save(api: Parallax, { provider, ...body }: Draft, version: number) {
  return tokenCalls(api, provider).save({ body, query: { version } });
}

async function reread(api: Parallax, draft: Draft) {
  const stored = storedAs(draft, (await api.listIntegrations()).integrations);
  const { provider, projectId } = draft;
  return {
    version: stored?.version ?? 0,
    document: { provider, projectId, apiUrl: stored?.apiUrl ?? undefined, token: '' },
  };
}

function TokenApiField() {
  return <ApiUrlField api={useSource(textAt(useForm().draft, 'provider'))?.api} />;
}

interface TokenDialogProps {
  replaced: IntegrationDto | null;
  tokens: IntegrationDto[];
  onClose: () => void;
}

function TokenDialog({ replaced, tokens, onClose }: TokenDialogProps) {
  // A new token may replace that of any tracker, so the versions of all are kept from when the dialog opened.
  const [seen] = useState(tokens);
  const sources = useSources().filter(({ api }) => api);
  if (!sources[0]) return null;
  const initial: Draft = {
    provider: replaced?.provider ?? (sources[0].provider as Draft['provider']),
    projectId: replaced?.projectId ?? undefined,
    apiUrl: replaced?.apiUrl ?? undefined,
    token: '',
  };
  return (
    <FormDialog
      title={replaced ? `Replace the token of ${tokenName(replaced, sources)}` : 'Add a token'}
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
          choices={sources.map(({ provider, name }) => [provider, name])}
        />
        <TokenApiField />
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
  const sources = useSources();
  const nameOf = (token: IntegrationDto) => tokenName(token, sources);
  const menu = (token: IntegrationDto) =>
    fromConfig.has(token.projectId ?? '') || (
      <RowMenu
        of={nameOf(token)}
        entries={[
          { label: 'Replace', icon: Pencil, open: () => setDialog({ replaced: token }) },
          {
            label: 'Remove',
            icon: Trash2,
            act: (api) => tokenCalls(api, token.provider).remove(token.projectId ?? undefined),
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
