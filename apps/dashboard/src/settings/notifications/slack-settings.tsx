import { useDisclosure } from '@mantine/hooks';
import { MessageSquare, Pencil, Plus, Send, Trash2 } from 'lucide-react';
import type { Parallax, SlackDto, SlackInput } from '#sdk';
import { useApiQuery } from '../../api/queries.js';
import { CheckField, FieldRow, SecretField, TagsField, TextField } from '../../forms/fields.js';
import { FormDialog } from '../../forms/form-dialog.js';
import { useForm } from '../../forms/form.js';
import { valueAt } from '../../forms/paths.js';
import { ActionButton, WriteButton } from '../../ui/action-button.js';
import { Fact, Facts } from '../../ui/facts.js';
import { Panel, Section } from '../../ui/page.js';
import { RowMenu } from '../../ui/row-menu.js';
import { Empty, Loaded } from '../../ui/states.js';
import { Status } from '../../ui/status.js';
import { destinationStyleOf, throwIfRefused } from './destinations.js';

const getsAllEvents = ({ events, availableEvents }: SlackDto) => !events || events.length === availableEvents.length;

const toInput = (slack: SlackDto) =>
  ({
    enabled: slack.enabled,
    events: getsAllEvents(slack) ? undefined : slack.events,
    report: slack.report,
  }) as SlackInput;

async function reread(api: Parallax) {
  const slack = await api.getSlack();
  return { version: slack.version, document: toInput(slack) };
}

const TIME_ZONES = [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])];

function ReportFields() {
  const report = valueAt(useForm().draft, 'report');
  const morning = { at: '08:00', timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  return (
    <>
      <CheckField path="report" label="Post the report each day" values={[report ?? morning, undefined]} />
      {report !== undefined && (
        <FieldRow>
          <TextField path="report.at" label="At" placeholder="Such as 07:30" />
          <TextField path="report.timeZone" label="Time zone" suggestions={TIME_ZONES} />
        </FieldRow>
      )}
    </>
  );
}

function SlackDialog({ slack, onClose }: { slack: SlackDto; onClose: () => void }) {
  return (
    <FormDialog
      title="Slack"
      verb="Save"
      done="Slack saved"
      initial={toInput(slack)}
      draftName="slack"
      stored={{ what: 'the Slack settings', version: slack.version, reread }}
      submit={(api, body, version) => api.saveSlack({ body, query: { version } })}
      onClose={onClose}
    >
      <SecretField
        path="webhookUrl"
        label="Incoming webhook URL"
        placeholder={slack.configured ? 'Unchanged' : 'https://hooks.slack.com/services/…'}
        hint="Stored encrypted, and never shown."
      />
      <TagsField path="events" label="Tell it of" placeholder="Everything" suggestions={slack.availableEvents} />
      <ReportFields />
      <CheckField byDefault path="enabled" label="On" />
    </FormDialog>
  );
}

export function SlackSettings() {
  const query = useApiQuery(['slack'], (api) => api.getSlack());
  const [isEditing, editing] = useDisclosure();
  const isEditable = query.data?.managedBy !== 'config';
  const confirmation = {
    title: 'Disconnect Slack?',
    body: 'Nothing more is posted and the URL is forgotten. Its deliveries are removed, including those that have yet to be sent. To keep them, switch Slack off under Edit instead.',
    verb: 'Disconnect',
    danger: true,
  };
  const actions = query.data?.configured ? (
    <>
      <ActionButton icon={Send} act={(api) => throwIfRefused(api.testSlack())} done="Slack took the test message">
        Send a test
      </ActionButton>
      <RowMenu
        of="Slack"
        entries={[
          isEditable && { label: 'Edit', icon: Pencil, open: editing.open },
          isEditable && {
            label: 'Disconnect',
            icon: Trash2,
            act: (api) => api.deleteSlack(),
            done: 'Slack disconnected',
            confirmation,
          },
        ]}
      />
    </>
  ) : (
    <WriteButton icon={Plus} disabled={!query.data} onClick={editing.open}>
      Connect Slack
    </WriteButton>
  );
  return (
    <Section
      title="Slack"
      description="Runs, approvals, alerts and the daily report, in one channel."
      actions={actions}
    >
      <Panel padded={query.data?.configured}>
        <Loaded query={query} rows={2}>
          {(slack) =>
            slack.configured ? (
              <Facts>
                <Fact name="Status">
                  <Status status={destinationStyleOf(slack)} />
                </Fact>
                <Fact name="Last error">{slack.lastError}</Fact>
                <Fact name="Told of">
                  {getsAllEvents(slack) ? 'Everything' : slack.events?.join(', ') || 'Nothing'}
                </Fact>
                <Fact name="Daily report">
                  {slack.report ? `At ${slack.report.at}, ${slack.report.timeZone}` : 'None'}
                </Fact>
                <Fact name="Set in">{!isEditable && "The server's config file"}</Fact>
              </Facts>
            ) : (
              <Empty
                icon={MessageSquare}
                title="Slack is not connected"
                description="Make an incoming webhook in Slack, and paste its URL here."
              />
            )
          }
        </Loaded>
      </Panel>
      {isEditing && query.data && <SlackDialog slack={query.data} onClose={editing.close} />}
    </Section>
  );
}
