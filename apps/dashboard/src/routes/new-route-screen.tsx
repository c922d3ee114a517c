import { Text } from '@mantine/core';
import { useState } from 'react';
import type { Parallax, PlaceholderDto, RouteInput, RouteTemplateDto } from '#sdk';
import { TRIGGER_NAMES } from '#wording';
import { useProjects, useProjectsAndBoard, usePromptAgents } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { useSources } from '../api/sources.js';
import { PickField, TextField } from '../forms/fields.js';
import { FormDialog } from '../forms/form-dialog.js';
import { throwIfProblems, useForm } from '../forms/form.js';
import { textAt } from '../forms/paths.js';
import { useNewDocument } from '../forms/use-new-document.js';
import { Gallery } from '../ui/gallery.js';
import { pathTo } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { RouteEditor } from './editor/route-editor.js';
import { accountPartsOf, useSuggestions } from './editor/suggestions.js';

export function NewRouteScreen() {
  const { start, editor } = useNewDocument('route', async (api, body: RouteInput) => {
    // Version 0 keeps an id that was typed in the YAML view from replacing the route that has it.
    const { route } = await api.saveRoute({ body, query: { version: 0 } });
    return pathTo.route(route.id);
  });
  return editor ? <RouteEditor {...editor} /> : <TemplateGallery onStart={start} />;
}

const BLANK = {
  trigger: { type: 'ticket' },
  match: {},
  target: { agentRef: {} },
  execution: {},
  guard: { refire: 'once', markers: true },
} as RouteInput;

function TemplateGallery({ onStart }: { onStart: (draft: RouteInput) => void }) {
  const query = useApiQuery(['route-templates'], (api) => api.listRouteTemplates(), { live: false });
  const { data: projects = [], isLoading } = useProjects();
  const sources = useSources();
  // A template for one tracker is of no use to an organization that watches only others.
  const trackers = sources.filter(({ api }) => api).map(({ provider }) => provider);
  const watched = trackers.filter((tracker) => projects.some(({ provider }) => provider === tracker));
  const isOffered = ({
    route: {
      trigger: { provider },
    },
  }: RouteTemplateDto) => !provider || !watched.length || !trackers.includes(provider) || watched.includes(provider);
  const [chosen, setChosen] = useState<RouteTemplateDto>();
  return (
    <Page title="New route" parent={{ label: 'Routes', to: '/routes' }}>
      <Gallery
        query={query}
        isOffered={isOffered}
        footnoteOf={({ route }) => TRIGGER_NAMES[route.trigger.type]}
        onChoose={setChosen}
        blank={{
          summary: 'An empty route, also for comments, schedules and webhooks.',
          footnote: 'Any trigger',
          onClick: () => onStart(BLANK),
        }}
      />
      {chosen && !isLoading && (
        <TemplateDialog template={chosen} onFilled={onStart} onClose={() => setChosen(undefined)} />
      )}
    </Page>
  );
}

const PROJECT = '<PROJECT_ID>';

function PlaceholderField({ placeholder: { token, label } }: { placeholder: PlaceholderDto }) {
  const agents = usePromptAgents();
  const { labels } = useSuggestions([textAt(useForm().draft, PROJECT)]);
  const namesByToken: Record<string, string[]> = {
    [PROJECT]: useProjectsAndBoard().map(({ id }) => id),
    '<AGENT_PROFILE>': agents.map(({ profile }) => profile),
  };
  for (const { provider, account } of useSources()) {
    for (const part of ['id', 'host'] as const) {
      const placeholder = account?.[part].placeholder;
      if (placeholder) namesByToken[placeholder] = accountPartsOf(agents, provider, part);
    }
  }
  if (token === '<LABEL>')
    return <TextField path={token} label={label} placeholder="Pick one, or type a new name" suggestions={labels} />;
  return (
    <PickField
      path={token}
      label={label}
      placeholder="Pick one, or type a new name"
      names={namesByToken[token] ?? []}
    />
  );
}

interface TemplateDialogProps {
  template: RouteTemplateDto;
  onFilled: (route: RouteInput) => void;
  onClose: () => void;
}

function TemplateDialog({ template: { id, name, description, placeholders }, onFilled, onClose }: TemplateDialogProps) {
  const [only, ...others] = useProjects().data ?? [];
  const fill = async (api: Parallax, values: Record<string, string>) => {
    const { route, unanswered } = await api.fillRouteTemplate({ path: { id }, body: { values } });
    throwIfProblems(unanswered.map(({ token }) => ({ path: token, message: 'is required' })));
    return route;
  };
  const initial: Record<string, string> = only && !others.length ? { [PROJECT]: only.id } : {};
  return (
    <FormDialog title={name} verb="Continue" initial={initial} submit={fill} onSuccess={onFilled} onClose={onClose}>
      <Text c="dimmed">{description}</Text>
      {placeholders.map((placeholder) => (
        <PlaceholderField key={placeholder.token} placeholder={placeholder} />
      ))}
    </FormDialog>
  );
}
