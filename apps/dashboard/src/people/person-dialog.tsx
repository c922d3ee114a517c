import type { InvitationDto, Parallax, PersonCreateDto, PersonDto } from '#sdk';
import { accountText, capitalised, readAccount, ROLE_MEANINGS, ROLES, type Role } from '#wording';
import { useSources } from '../api/sources.js';
import { ChoiceField, FieldRow, TagsField, TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { throwIfProblems } from '../forms/form.js';

interface Draft {
  name?: string;
  email?: string;
  role: Role;
  accounts?: string[];
}

function draftOf({ name, email, role, accounts }: PersonDto): Draft {
  return { name, email, role, accounts: accounts.length ? accounts.map(accountText) : undefined };
}

function bodyOf({ name = '', email = '', role, accounts = [] }: Draft): PersonCreateDto {
  throwIfProblems(
    accounts
      .filter((text) => !readAccount(text))
      .map((text) => ({ path: 'accounts', message: `has “${text}”, which is not written as provider:login` })),
  );
  // The server checks the providers.
  return { name, email: email.trim(), role, accounts: accounts.map(readAccount) as PersonCreateDto['accounts'] };
}

function PersonFields() {
  const [source] = useSources();
  return (
    <>
      <FieldRow>
        <TextField path="name" label="Name" />
        <TextField path="email" label="Email" />
      </FieldRow>
      <ChoiceField
        path="role"
        label="Role"
        choices={ROLES.map((role): [Role, string] => [role, `${capitalised(role)}: ${ROLE_MEANINGS[role]}`])}
      />
      <TagsField
        path="accounts"
        label="Accounts"
        placeholder={source && `${source.provider}:mara`}
        hint="Who they are on the trackers. A gate that excludes whoever asked for the work goes by these."
      />
    </>
  );
}

export function InviteDialog({ onMade, onClose }: { onMade: (made: InvitationDto) => void; onClose: () => void }) {
  return (
    <FormDialog<Draft, InvitationDto>
      title="Invite a person"
      verb="Make the link"
      initial={{ role: 'member' }}
      draftName="invitation"
      submit={async (api, draft) => api.invitePerson({ body: bodyOf(draft) })}
      onSuccess={onMade}
      onClose={onClose}
    >
      <PersonFields />
    </FormDialog>
  );
}

export function EditPersonDialog({ person, onClose }: { person: PersonDto; onClose: () => void }) {
  const path = { id: person.id };
  const reread = async (api: Parallax) => {
    const { person: stored } = await api.getPerson({ path });
    return { version: stored.version, document: draftOf(stored) };
  };
  return (
    <FormDialog
      title={`Edit ${person.name}`}
      verb="Save"
      initial={draftOf(person)}
      draftName={`person ${person.id}`}
      stored={{ what: 'this person', version: person.version, reread }}
      submit={async (api, draft, version) => api.editPerson({ path, query: { version }, body: bodyOf(draft) })}
      done={(saved) => `Saved ${saved.person.name}.`}
      onClose={onClose}
    >
      <PersonFields />
    </FormDialog>
  );
}
