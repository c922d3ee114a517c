import { Fragment } from 'react';
import { isStaleCopy, ParallaxError, type Parallax, type ProjectDto, type ProjectInput } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { useSources } from '../api/sources.js';
import { CheckField, ChoiceField, FieldRow, NumberField, SecretField, TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { useForm } from '../forms/form.js';
import { textAt, valueAt } from '../forms/paths.js';
import { pathTo } from '../ui/links.js';
import { Notice } from '../ui/notice.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';
import { ApiUrlField, CredentialFields } from './credential-fields.js';
import { SourceForm } from './source-fields.js';

/** Leaves out the project's secrets, which a save then keeps as they are. */
function toInput(project: ProjectDto): ProjectInput {
  const { id, provider, filters, apiUrl, pollSeconds } = project;
  return {
    id,
    provider,
    filters,
    ...(project.isPolled && { pollSeconds }),
    ...(apiUrl && { apiUrl }),
  } as ProjectInput;
}

function ProjectFields({ stored }: { stored: ProjectDto | undefined }) {
  const { draft, set } = useForm();
  const provider = textAt(draft, 'provider');
  const { data, isLoading } = useApiQuery(['integrations'], (api) => api.listIntegrations());
  const sources = useSources().filter(({ form }) => form);
  const source = sources.find((candidate) => candidate.provider === provider);
  const sharedTokenOf = (wanted: string) =>
    data?.integrations.find((token) => token.provider === wanted && !token.projectId);
  const hasSharedToken = !!sharedTokenOf(provider);
  const hasMoved = !!stored && textAt(draft, 'apiUrl') !== (stored.apiUrl ?? '');
  const forgetOtherProvider = (chosen: string) => {
    if (chosen === provider) return;
    for (const field of ['token', 'app', 'apiUrl', 'pollSeconds', 'webhookSecret']) set(field, undefined);
    set('filters', {});
    // A self-hosted source has no usual address, so the form starts from that of the organization's token.
    const isSelfHosted = sources.some((one) => one.provider === chosen && one.api?.defaultUrl === null);
    if (isSelfHosted) set('apiUrl', sharedTokenOf(chosen)?.apiUrl ?? undefined);
  };
  return (
    <>
      <FieldRow>
        <TextField path="id" label="Name" placeholder="shop" hint="Routes know it by this." disabled={!!stored} />
        <ChoiceField
          path="provider"
          label="Source"
          choices={sources.map((one) => [one.provider, one.name])}
          disabled={!!stored}
          onChoose={forgetOtherProvider}
        />
      </FieldRow>
      <Fragment key={provider}>
        <SourceForm rows={source?.form ?? []} hasSharedToken={hasSharedToken} />
        {source?.api && !isLoading && (
          <CredentialFields api={source.api} stored={stored?.credential} hasSharedToken={hasSharedToken} />
        )}
      </Fragment>
      {source?.isPolled && (
        <FieldRow>
          {source.api && <ApiUrlField api={source.api} />}
          <NumberField path="pollSeconds" label="Poll every" unit="seconds" placeholder="30" />
        </FieldRow>
      )}
      {hasMoved && (
        <Notice tone="attention">
          Stored secrets do not move to another address. Give the credential and the webhook secret again.
        </Notice>
      )}
      {source?.takesWebhooks && (
        <SecretField
          path="webhookSecret"
          label="Webhook secret"
          disabled={valueAt(draft, 'webhookSecret') === null}
          placeholder={stored?.hasWebhookSecret ? 'Unchanged' : undefined}
          hint={
            !source.isPolled
              ? 'The sender signs with it.'
              : 'Optional. With a webhook, agents start at once instead of at the next poll.'
          }
        />
      )}
      {stored?.hasWebhookSecret && (
        <CheckField path="webhookSecret" label="Remove the secret, and refuse webhooks" values={[null, undefined]} />
      )}
    </>
  );
}

/** Without version 0, the API would replace a project of the same name. */
function create(api: Parallax, body: ProjectInput) {
  return api.saveProject({ body, query: { version: 0 } }).catch((error: unknown) => {
    if (!isStaleCopy(error)) throw error;
    throw new ParallaxError('The name is taken.', 409, 'project_exists', [
      { path: 'id', message: 'is taken by another project' },
    ]);
  });
}

async function reread(api: Parallax, { id }: ProjectInput) {
  const { project } = await api.getProject({ path: { id } });
  return { version: project.version, document: toInput(project) };
}

export function ProjectDialog({ project, onClose }: { project?: ProjectDto; onClose: () => void }) {
  const navigate = useNavigateIfStillHere();
  const [usual] = useSources();
  if (!usual) return null;
  return (
    <FormDialog
      title={project ? `Edit ${project.id}` : 'New project'}
      verb={project ? 'Save' : 'Create project'}
      done={project ? 'Project saved' : 'Project created'}
      initial={project ? toInput(project) : ({ provider: usual.provider, filters: {} } as ProjectInput)}
      stored={project && { what: 'this project', version: project.version, reread }}
      submit={project ? (api, body, version) => api.saveProject({ body, query: { version } }) : create}
      onSuccess={({ id }) => project || navigate(pathTo.project(id))}
      onClose={onClose}
    >
      <ProjectFields stored={project} />
    </FormDialog>
  );
}
