import { isStaleCopy, ParallaxError, type Parallax, type ProjectDto, type ProjectInput } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { CheckField, ChoiceField, FieldRow, NumberField, SecretField, TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { useForm } from '../forms/form.js';
import { textAt, valueAt } from '../forms/paths.js';
import { pathTo } from '../ui/links.js';
import { Notice } from '../ui/notice.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';
import { CredentialFields } from './credential-fields.js';
import { isPolled, PROVIDER_NAMES } from './project-status.js';
import { BeadsFields, GithubFields, LinearFields } from './source-fields.js';

const BLANK = { provider: 'github', filters: {} } as ProjectInput;

/** Leaves out the project's secrets, which a save then keeps as they are. */
function toInput(project: ProjectDto): ProjectInput {
  const { id, provider, filters, apiUrl, pollSeconds } = project;
  return {
    id,
    provider,
    filters,
    ...(isPolled(project) && { pollSeconds }),
    ...(apiUrl && { apiUrl }),
  } as ProjectInput;
}

function ProjectFields({ stored }: { stored: ProjectDto | undefined }) {
  const { draft, set } = useForm();
  const provider = textAt(draft, 'provider');
  const { data, isLoading } = useApiQuery(['integrations'], (api) => api.listIntegrations());
  const hasSharedToken = !!data?.integrations.some((token) => token.provider === provider && !token.projectId);
  const hasMoved = !!stored && textAt(draft, 'apiUrl') !== (stored.apiUrl ?? '');
  const forgetOtherProvider = (chosen: string) => {
    if (chosen === provider) return;
    for (const field of ['token', 'app', 'apiUrl', 'pollSeconds', 'webhookSecret']) set(field, undefined);
    set('filters', {});
  };
  return (
    <>
      <FieldRow>
        <TextField path="id" label="Name" placeholder="shop" hint="Routes know it by this." disabled={!!stored} />
        <ChoiceField
          path="provider"
          label="Source"
          choices={Object.entries(PROVIDER_NAMES)}
          disabled={!!stored}
          onChoose={forgetOtherProvider}
        />
      </FieldRow>
      {provider === 'github' && <GithubFields hasSharedToken={hasSharedToken} />}
      {provider === 'linear' && <LinearFields />}
      {provider === 'beads' && <BeadsFields />}
      {(provider === 'github' || provider === 'linear') && (
        <>
          {!isLoading && (
            <CredentialFields
              key={provider}
              provider={provider}
              stored={stored?.credential}
              hasSharedToken={hasSharedToken}
            />
          )}
          <FieldRow>
            <TextField
              path="apiUrl"
              label="API address"
              placeholder="The usual one"
              hint={provider === 'github' && 'For GitHub Enterprise.'}
            />
            <NumberField path="pollSeconds" label="Poll every" unit="seconds" placeholder="30" />
          </FieldRow>
        </>
      )}
      {hasMoved && (
        <Notice tone="attention">
          Stored secrets do not move to another address. Give the credential and the webhook secret again.
        </Notice>
      )}
      {provider !== 'beads' && (
        <SecretField
          path="webhookSecret"
          label="Webhook secret"
          disabled={valueAt(draft, 'webhookSecret') === null}
          placeholder={stored?.hasWebhookSecret ? 'Unchanged' : undefined}
          hint={
            provider === 'webhook'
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
  return (
    <FormDialog
      title={project ? `Edit ${project.id}` : 'New project'}
      verb={project ? 'Save' : 'Create project'}
      done={project ? 'Project saved' : 'Project created'}
      initial={project ? toInput(project) : BLANK}
      stored={project && { what: 'this project', version: project.version, reread }}
      submit={project ? (api, body, version) => api.saveProject({ body, query: { version } }) : create}
      onSuccess={({ id }) => project || navigate(pathTo.project(id))}
      onClose={onClose}
    >
      <ProjectFields stored={project} />
    </FormDialog>
  );
}
