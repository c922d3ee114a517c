import { Group, Text } from '@mantine/core';
import { Pencil, Plus, Send, Trash2, Webhook } from 'lucide-react';
import { useState } from 'react';
import type { Parallax, WebhookDto, WebhookInput } from '#sdk';
import { nameOfWebhook } from '#wording';
import { useApiQuery } from '../../api/queries.js';
import type { StoredCopy } from '../../forms/conflict.js';
import { CheckField, SecretField, TagsField, TextField } from '../../forms/fields.js';
import { FormDialog } from '../../forms/form-dialog.js';
import { WriteButton } from '../../ui/action-button.js';
import { ConfigMark } from '../../ui/config-owned.js';
import { DataTable, type Column } from '../../ui/data-table.js';
import { quoted } from '../../ui/format.js';
import { Section } from '../../ui/page.js';
import { RowMenu } from '../../ui/row-menu.js';
import { SecretDialog } from '../../ui/secret-dialog.js';
import { Empty } from '../../ui/states.js';
import { Status } from '../../ui/status.js';
import { Caption } from '../../ui/text.js';
import { destinationStyleOf, throwIfRefused } from './destinations.js';

export const useWebhooks = () => useApiQuery(['webhooks'], (api) => api.listWebhooks());

interface WebhookDialogProps {
  webhook: WebhookDto | null;
  onSecret: (secret: string | undefined) => void;
  onClose: () => void;
}

function toInput({ description, events, enabled }: WebhookDto): WebhookInput {
  return { description: description ?? undefined, events, enabled };
}

function storedCopyOf({ id, version }: WebhookDto): StoredCopy<WebhookInput> {
  const reread = async (api: Parallax) => {
    const { webhook } = await api.getWebhook({ path: { id } });
    return { version: webhook.version, document: toInput(webhook) };
  };
  return { what: 'this webhook', version, reread };
}

function WebhookDialog({ webhook, onSecret, onClose }: WebhookDialogProps) {
  const types = useWebhooks().data?.availableEvents ?? [];
  const families = types.filter((type) => type.includes('.')).map((type) => type.replace(/\..*/, '.*'));
  const save = (api: Parallax, body: WebhookInput, version: number | undefined) =>
    webhook ? api.replaceWebhook({ path: { id: webhook.id }, query: { version }, body }) : api.saveWebhook({ body });
  return (
    <FormDialog
      title={webhook ? 'Edit webhook' : 'New webhook'}
      verb="Save"
      done={(saved) => `Saved the webhook ${quoted(nameOfWebhook(saved.webhook))}.`}
      draftName={`webhook ${webhook?.id ?? 'new'}`}
      initial={webhook ? toInput(webhook) : {}}
      stored={webhook ? storedCopyOf(webhook) : undefined}
      submit={save}
      onSuccess={({ secret }) => onSecret(secret)}
      onClose={onClose}
    >
      <TextField path="url" label="URL" placeholder={webhook ? `Unchanged: ${webhook.address}` : 'https://'} />
      <TextField path="description" label="What it is for" placeholder="Optional" />
      <TagsField path="events" label="Events" placeholder="Everything" suggestions={[...families, ...types]} />
      <SecretField
        path="secret"
        label="Signing secret"
        placeholder={webhook ? 'Unchanged' : 'Leave empty to have one made'}
      />
      <CheckField byDefault path="enabled" label="On" />
    </FormDialog>
  );
}

export function WebhookSettings() {
  const query = useWebhooks();
  const [dialog, setDialog] = useState<{ webhook: WebhookDto | null }>();
  const [secret, setSecret] = useState<string>();
  const menu = (webhook: WebhookDto) => {
    const path = { id: webhook.id };
    const isEditable = webhook.managedBy !== 'config';
    const name = quoted(nameOfWebhook(webhook));
    const confirmation = {
      title: `Delete the webhook ${name}?`,
      body: `Nothing more is sent to ${webhook.address}, and its deliveries are removed.`,
      verb: 'Delete webhook',
      danger: true,
    };
    return (
      <RowMenu
        of={nameOfWebhook(webhook)}
        entries={[
          {
            label: 'Send a test',
            icon: Send,
            act: (api) => throwIfRefused(api.testWebhook({ path })),
            done: `${name} took the test.`,
          },
          isEditable && { label: 'Edit', icon: Pencil, open: () => setDialog({ webhook }) },
          isEditable && {
            label: 'Delete',
            icon: Trash2,
            act: (api) => api.deleteWebhook({ path }),
            done: `Deleted the webhook ${name}.`,
            confirmation,
          },
        ]}
      />
    );
  };
  const columns: Column<WebhookDto>[] = [
    {
      header: 'Webhook',
      wrap: true,
      cell: (webhook) => (
        <>
          <Group gap={8} wrap="nowrap">
            <Text span truncate fw={500}>
              {nameOfWebhook(webhook)}
            </Text>
            {webhook.managedBy === 'config' && <ConfigMark />}
          </Group>
          <Caption>{webhook.lastError}</Caption>
        </>
      ),
    },
    { header: 'Address', from: 'desktop', dim: true, cell: ({ address }) => address },
    {
      header: 'Events',
      from: 'tablet',
      dim: true,
      cell: ({ events }) => (events.includes('*') ? 'Everything' : events.join(', ')),
    },
    { header: 'Status', width: 96, cell: (webhook) => <Status status={destinationStyleOf(webhook)} /> },
    { header: 'Actions', hideHeader: true, width: 54, cell: menu },
  ];
  const add = (
    <WriteButton icon={Plus} onClick={() => setDialog({ webhook: null })}>
      New webhook
    </WriteButton>
  );
  return (
    <Section title="Webhooks" description="Signed events, for your own systems." actions={add}>
      <DataTable
        label="Webhooks"
        query={query}
        skeletonRows={2}
        columns={columns}
        rows={query.data?.webhooks}
        empty={<Empty icon={Webhook} title="No webhooks yet" />}
      />
      {dialog && <WebhookDialog webhook={dialog.webhook} onSecret={setSecret} onClose={() => setDialog(undefined)} />}
      {secret && (
        <SecretDialog title="Its signing secret" what="secret" secret={secret} onClose={() => setSecret(undefined)}>
          The receiver checks each delivery with it, using any Standard Webhooks library.
        </SecretDialog>
      )}
    </Section>
  );
}
