import { Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Link2, Pencil, Plus, Trash2, Users } from 'lucide-react';
import { useState } from 'react';
import type { InvitationDto, PersonDto } from '#sdk';
import { accountText, capitalised } from '#wording';
import { usePeople } from '../api/lists.js';
import { useSession } from '../api/session.js';
import { FormDialog } from '../forms/form-dialog.js';
import { MadeKeysField } from '../keys/made-keys-field.js';
import { WriteButton } from '../ui/action-button.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { Page } from '../ui/page.js';
import { RowMenu } from '../ui/row-menu.js';
import { SecretDialog } from '../ui/secret-dialog.js';
import { Empty } from '../ui/states.js';
import { Caption, Dim } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';
import { EditPersonDialog, InviteDialog } from './person-dialog.js';
import { Sessions } from './sessions.js';

const useIsMe = ({ id }: PersonDto) => useSession().me.person?.id === id;

function RemoveDialog({ person, onClose }: { person: PersonDto; onClose: () => void }) {
  const { id, name } = person;
  return (
    <FormDialog
      danger
      title={`Remove ${name}?`}
      verb="Remove person"
      initial={{ withKeys: false }}
      draftName={`removal of ${id}`}
      submit={(api, query) => api.removePerson({ path: { id }, query })}
      done={`Removed ${name}.`}
      onClose={onClose}
    >
      <Text>
        {useIsMe(person) && 'This is you. '}Their sessions and their own keys end at once. What they did keeps their
        name.
      </Text>
      <MadeKeysField makerId={id} endsAnyway={({ personId }) => personId === id} />
    </FormDialog>
  );
}

function PersonMenu({ person, onLink }: { person: PersonDto; onLink: (made: InvitationDto) => void }) {
  const [dialog, setDialog] = useState<'edit' | 'remove'>();
  const close = () => setDialog(undefined);
  const { id, name } = person;
  return (
    <>
      <RowMenu
        of={name}
        entries={[
          { label: 'Edit', icon: Pencil, open: () => setDialog('edit') },
          {
            label: 'New sign-in link',
            icon: Link2,
            act: async (api) => onLink(await api.reinvitePerson({ path: { id } })),
            done: `Made a link for ${name}. Any earlier one no longer works.`,
          },
          { label: 'Remove', icon: Trash2, open: () => setDialog('remove') },
        ]}
      />
      {dialog === 'edit' && <EditPersonDialog person={person} onClose={close} />}
      {dialog === 'remove' && <RemoveDialog person={person} onClose={close} />}
    </>
  );
}

function PersonName({ person }: { person: PersonDto }) {
  return (
    <>
      <Text fw={500}>
        {person.name}
        {useIsMe(person) && <Dim> · you</Dim>}
        {!person.signedInAt && <Dim> · invited</Dim>}
      </Text>
      <Caption>{[person.email, ...person.accounts.map(accountText)].join(' · ')}</Caption>
    </>
  );
}

const COLUMNS: Column<PersonDto>[] = [
  { header: 'Name', wrap: true, cell: (person) => <PersonName person={person} /> },
  { header: 'Role', width: 100, phoneWidth: 76, cell: ({ role }) => capitalised(role) },
  {
    header: 'Last sign-in',
    width: 120,
    from: 'tablet',
    dim: true,
    cell: ({ signedInAt }) => (signedInAt ? <RelativeTime at={signedInAt} /> : 'Never'),
  },
];

export function PeopleScreen() {
  const query = usePeople();
  const [isInviting, inviting] = useDisclosure();
  const [made, setMade] = useState<InvitationDto>();
  const menu: Column<PersonDto> = {
    header: 'Actions',
    hideHeader: true,
    width: 52,
    align: 'right',
    cell: (person) => <PersonMenu person={person} onLink={setMade} />,
  };
  const invite = (
    <WriteButton variant="filled" icon={Plus} onClick={inviting.open}>
      Invite
    </WriteButton>
  );
  return (
    <Page title="People" actions={invite}>
      <DataTable
        label="People"
        query={query}
        columns={[...COLUMNS, menu]}
        rows={query.data}
        empty={
          <Empty icon={Users} title="Nobody has been invited">
            On your own you need nobody here. Invite others, and what each does carries their name.
          </Empty>
        }
      />
      <Sessions />
      {isInviting && <InviteDialog onMade={setMade} onClose={inviting.close} />}
      {made && (
        <SecretDialog
          title={`The link for ${made.person.name}`}
          what="link"
          secret={made.url}
          onClose={() => setMade(undefined)}
        >
          Send it to them yourself. It signs one browser in as {made.person.name}, and runs out{' '}
          <RelativeTime at={made.expiresAt} />.
        </SecretDialog>
      )}
    </Page>
  );
}
