import { Select } from '@mantine/core';
import { useState } from 'react';
import type { ProjectDto } from '#sdk';
import { CodeField, FieldRow, NumberField, SecretField } from '../forms/fields.js';
import { useForm } from '../forms/form.js';

export const CREDENTIAL_NAMES: Record<ProjectDto['credential'], string> = {
  token: 'A token of its own',
  app: 'A GitHub App',
  organization: "The organization's token",
  none: 'None',
  unreadable: "Unreadable with this server's secret key",
};

/** The initial `token` and `app` for each choice. A missing field keeps what is stored, and null removes it. */
const CHOICES: Record<string, { token?: '' | null; app?: object | null }> = {
  kept: {},
  shared: { token: null },
  token: { token: '' },
  app: { app: {} },
};

interface CredentialFieldsProps {
  provider: string;
  stored: ProjectDto['credential'] | undefined;
  hasSharedToken: boolean;
}

export function CredentialFields({ provider, stored, hasSharedToken }: CredentialFieldsProps) {
  const { set } = useForm();
  const hasOwn = stored === 'token' || stored === 'app';
  const [choice, setChoice] = useState(hasOwn ? 'kept' : hasSharedToken || stored ? 'shared' : 'token');
  const offered = [
    ...(hasOwn ? [{ value: 'kept', label: `Keep the stored ${stored === 'app' ? 'GitHub App' : 'token'}` }] : []),
    { value: 'shared', label: hasSharedToken ? CREDENTIAL_NAMES.organization : 'None of its own' },
    { value: 'token', label: hasOwn ? 'A new token' : CREDENTIAL_NAMES.token },
    ...(provider === 'github' ? [{ value: 'app', label: CREDENTIAL_NAMES.app }] : []),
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
      {choice === 'app' && (
        <>
          <FieldRow>
            <NumberField path="app.appId" label="App id" />
            <NumberField path="app.installationId" label="Installation id" placeholder="Looked up" />
          </FieldRow>
          <CodeField path="app.privateKey" label="Private key" rows={3} placeholder="In PEM form" />
        </>
      )}
    </>
  );
}
