import type { UseQueryResult } from '@tanstack/react-query';
import classes from './gallery.module.css';
import { Section } from './page.js';
import { Loaded } from './states.js';

interface GalleryCardProps {
  name: string;
  summary: string;
  footnote: string;
  onClick: () => void;
}

function GalleryCard({ name, summary, footnote, onClick }: GalleryCardProps) {
  return (
    <button type="button" className={classes.card} onClick={onClick}>
      <strong>{name}</strong>
      <span>{summary}</span>
      <small>{footnote}</small>
    </button>
  );
}

interface GalleryProps<Template> {
  query: UseQueryResult<{ templates: Template[] }>;
  isOffered?: (template: Template) => boolean;
  footnoteOf: (template: Template) => string;
  onChoose: (template: Template) => void;
  blank: Omit<GalleryCardProps, 'name'>;
}

/** Shows a card for each template, and a last one to start from scratch. */
export function Gallery<Template extends { id: string; name: string; summary: string }>(props: GalleryProps<Template>) {
  const { query, isOffered = () => true, footnoteOf, onChoose, blank } = props;
  return (
    <Section title="Start from a template" description="You can change everything before it is saved.">
      <Loaded query={query}>
        {({ templates }) => (
          <div className={classes.gallery}>
            {templates.filter(isOffered).map((template) => (
              <GalleryCard
                key={template.id}
                name={template.name}
                summary={template.summary}
                footnote={footnoteOf(template)}
                onClick={() => onChoose(template)}
              />
            ))}
            <GalleryCard name="Start from scratch" {...blank} />
          </div>
        )}
      </Loaded>
    </Section>
  );
}
