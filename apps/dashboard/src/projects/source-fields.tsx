import { Autocomplete } from '@mantine/core';
import { useState } from 'react';
import { useApiQuery } from '../api/queries.js';
import { ChoiceField, FieldRow, NumberField, TagsField, TextField } from '../forms/fields.js';
import { useField, useForm } from '../forms/form.js';
import { textAt } from '../forms/paths.js';

/** One input for both fields, which also takes a repository's address. */
function RepositoryField({ names }: { names: string[] }) {
  const { draft, set } = useForm();
  const [owner, repo] = [useField('filters.owner'), useField('filters.repo')];
  const [typed, setTyped] = useState(
    owner.value ? `${textAt(draft, 'filters.owner')}/${textAt(draft, 'filters.repo')}` : '',
  );
  const edit = (text: string) => {
    const [first, second] = text
      .trim()
      .replace(/^https?:\/\/[^/]+\//i, '')
      .split('/');
    setTyped(text);
    set('filters.owner', first || undefined);
    set('filters.repo', second?.replace(/\.git$/, '') || undefined);
  };
  const error = (owner.error ?? repo.error) && 'Give its owner and name, as in acme/shop.';
  return (
    <Autocomplete
      label="Repository"
      placeholder="owner/repo"
      data={names}
      limit={50}
      error={error}
      value={typed}
      onChange={edit}
    />
  );
}

export function GithubFields({ hasSharedToken }: { hasSharedToken: boolean }) {
  const { data } = useApiQuery(['repositories'], (api) => api.listGithubRepositories(), {
    enabled: hasSharedToken,
    live: false,
  });
  return (
    <>
      <RepositoryField names={data?.repositories.map(({ slug }) => slug) ?? []} />
      <FieldRow>
        <TagsField path="filters.labels" label="Only issues with all of these labels" placeholder="Any issue" />
        <ChoiceField
          path="filters.state"
          label="Only issues that are"
          choices={[
            [undefined, 'As routes decide'],
            ['open', 'Open'],
            ['closed', 'Closed'],
            ['all', 'Open or closed'],
          ]}
        />
      </FieldRow>
    </>
  );
}

export function LinearFields() {
  return (
    <>
      <FieldRow>
        <TextField path="filters.team" label="Team key" placeholder="Every team" hint="Such as ENG, in ENG-12." />
        <TextField
          path="filters.repository"
          label="Repository"
          placeholder="owner/repo"
          hint="Where the work is done."
        />
      </FieldRow>
      <FieldRow>
        <TextField path="filters.project" label="Only in the Linear project" placeholder="Any" />
        <TextField path="filters.state" label="Only in the state" placeholder="Any" />
      </FieldRow>
      <TagsField path="filters.labels" label="Only with any of these labels" placeholder="Any issue" />
    </>
  );
}

export function BeadsFields() {
  return (
    <>
      <FieldRow>
        <TextField
          path="filters.store"
          label="Store"
          placeholder="shop"
          hint="Its name under beads in the runner's config."
        />
        <NumberField path="pollSeconds" label="Poll every" unit="seconds" placeholder="30" />
      </FieldRow>
      <TagsField path="filters.labels" label="Only with any of these labels" placeholder="Any ready bead" />
    </>
  );
}
