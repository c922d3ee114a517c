import { Autocomplete } from '@mantine/core';
import { useState } from 'react';
import { repositoryCalls, type FormFieldDto, type FormRowDto } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { useSource } from '../api/sources.js';
import { ChoiceField, CodeField, FieldRow, NumberField, TagsField, TextField } from '../forms/fields.js';
import { useField, useForm } from '../forms/form.js';
import { textAt } from '../forms/paths.js';

/** Reads `owner/repo` from a name or an address. Only a self-hosted server can have a sub-path before them. */
function ownerAndRepoIn(text: string, isSelfHosted: boolean): string[] {
  const path = text.trim().replace(/^(?:\w+:\/\/[^/]+\/|[^/@]+@[^/:]+:)/, '');
  const withoutPage = path.replace(/^(.+?\/.+?)\/(?:issues|pulls?|src|tree|blob)(?:[/?#].*)?$/, '$1');
  const parts = withoutPage.replace(/(\.git)?\/?$/, '').split('/');
  return isSelfHosted ? parts.slice(-2) : parts;
}

/** One input for both fields, which also takes a repository's address. */
function RepositoryField({ field, hasSharedToken }: { field: FormFieldDto; hasSharedToken: boolean }) {
  const { draft, set } = useForm();
  const provider = textAt(draft, 'provider');
  const source = useSource(provider);
  const { data } = useApiQuery(['repositories', provider], (api) => repositoryCalls(api, provider).list(), {
    enabled: hasSharedToken && !!source?.hostsCode,
    live: false,
  });
  const [ownerPath, repoPath] = [`${field.path}.owner`, `${field.path}.repo`];
  const [owner, repo] = [useField(ownerPath), useField(repoPath)];
  const [typed, setTyped] = useState(owner.value ? `${textAt(draft, ownerPath)}/${textAt(draft, repoPath)}` : '');
  const edit = (text: string) => {
    const [first, second] = ownerAndRepoIn(text, !source?.api?.defaultUrl);
    setTyped(text);
    set(ownerPath, first || undefined);
    set(repoPath, second || undefined);
  };
  const error = (owner.error ?? repo.error) && 'Give its owner and name, as in acme/shop.';
  return (
    <Autocomplete
      label={field.label}
      placeholder={field.placeholder}
      data={data?.repositories.map(({ slug }) => slug) ?? []}
      limit={50}
      error={error}
      value={typed}
      onChange={edit}
    />
  );
}

function SourceField({ field, hasSharedToken }: { field: FormFieldDto; hasSharedToken: boolean }) {
  const { kind, choices = [], ...props } = field;
  switch (kind) {
    case 'repository':
      return <RepositoryField field={field} hasSharedToken={hasSharedToken} />;
    case 'choice': {
      const named = choices.map(({ value, label }): [string, string] => [value, label]);
      return (
        <ChoiceField<string | undefined> {...props} choices={[[undefined, field.placeholder ?? 'None'], ...named]} />
      );
    }
    case 'multiline':
      return <CodeField {...props} rows={3} />;
    case 'number':
      return <NumberField {...props} />;
    case 'tags':
      return <TagsField {...props} />;
    case 'text':
      return <TextField {...props} />;
  }
}

/** A form that a source describes. */
export function SourceForm({ rows, hasSharedToken = false }: { rows: FormRowDto[]; hasSharedToken?: boolean }) {
  return rows.map(({ fields }) => (
    <FieldRow key={fields[0]?.path}>
      {fields.map((field) => (
        <SourceField key={field.path} field={field} hasSharedToken={hasSharedToken} />
      ))}
    </FieldRow>
  ));
}
