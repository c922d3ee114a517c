import { Select } from '@mantine/core';
import { useState } from 'react';
import type { ProjectDto, SourceApiDto } from '#sdk';
import { capitalised } from '#wording';
import { FieldRow, SecretField, TextField } from '../forms/fields.js';
import { useForm } from '../forms/form.js';
import { SourceForm } from './source-fields.js';

const CREDENTIAL_NAMES = {
  token: 'A token of its own',
  organization: "The organization's token",
  none: 'None',
  unreadable: "Unreadable with this server's secret key",
};

export const credentialName = (credential: ProjectDto['credential'], { app }: SourceApiDto) =>
  credential === 'app' ? `A ${app?.name}` : CREDENTIAL_NAMES[credential];

/** The initial `token` and `app` for each choice. A missing field keeps what is stored, and null removes it. */
const CHOICES: Record<string, { token?: '' | null; app?: object | null }> = {
  kept: {},
  shared: { token: null },
  token: { token: '' },
  app: { app: {} },
};

interface CredentialFieldsProps {
  api: SourceApiDto;
  stored: ProjectDto['credential'] | undefined;
  hasSharedToken: boolean;
}

export function CredentialFields({ api, stored, hasSharedToken }: CredentialFieldsProps) {
  const { set } = useForm();
  const hasOwn = stored === 'token' || stored === 'app';
  const [choice, setChoice] = useState(hasOwn ? 'kept' : hasSharedToken || stored ? 'shared' : 'token');
  const offered = [
    ...(hasOwn ? [{ value: 'kept', label: `Keep the stored ${stored === 'app' ? api.app?.name : 'token'}` }] : []),
    { value: 'shared', label: hasSharedToken ? CREDENTIAL_NAMES.organization : 'None of its own' },
    { value: 'token', label: hasOwn ? 'A new token' : CREDENTIAL_NAMES.token },
    ...(api.app ? [{ value: 'app', label: credentialName('app', api) }] : []),
  ];
  const choose = (value: string | null) => {
    setChoice(value ?? choice);
    set('token', CHOICES[value ?? choice]?.token);
    set('app', CHOICES[value ?? choice]?.app);
  };
  return (
    <>
      <FieldRow>
        <Select label="Credential" allowDeselect={false} data={offered} value={choice} onChange={choose} />
        {choice === 'token' && (
          <SecretField path="token" label="Token" hint="Stored encrypted, never shown." keepEmpty={hasOwn} />
        )}
      </FieldRow>
      {choice === 'app' && <SourceForm rows={api.app?.form ?? []} />}
    </>
  );
}

export function ApiUrlField({ api }: { api: SourceApiDto | null | undefined }) {
  const hint = api && `${api.urlHint.startsWith('http') ? api.urlHint : capitalised(api.urlHint)}.`;
  return (
    <TextField
      path="apiUrl"
      label="API address"
      placeholder={api?.defaultUrl ? 'The usual one' : undefined}
      hint={hint}
    />
  );
}
