// Parallax's parts of a pull request's description lie between hidden marks. Each mark holds a digest of what Parallax
// wrote there, so a part that a person has edited is recognised, and is theirs from then on.
import { createHash } from 'node:crypto';

export interface Section {
  name: string;
  markdown: string;
}

export interface WantedSection extends Section {
  /** Where it goes if the description lacks it: before the first of these that is there. Without this, it is not added. */
  addBefore?: string[];
}

const SECTION =
  /<!-- parallax-section:([\w-]{1,100}) ([0-9a-f]{12}) -->((?:(?!<!-- \/?parallax-section)[^])*)<!-- \/parallax-section -->/g;

/** A browser's editor changes the line ends of the whole description, so white space does not count as an edit. */
const digestOf = (text: string) => createHash('sha256').update(text.replace(/\s+/g, '')).digest('hex').slice(0, 12);

export function marked({ name, markdown }: Section): string {
  // Code that an agent wrote is posted as it is, and must not be taken for a mark.
  const text = markdown.replace(/<!--(?= \/?parallax-section)/g, '<!- -');
  return `<!-- parallax-section:${name} ${digestOf(text)} -->\n\n${text}\n\n<!-- /parallax-section -->`;
}

function sectionsIn(body: string) {
  return [...body.matchAll(SECTION)].map(({ 0: whole, 1: name, 2: digest, 3: text = '', index }) => ({
    name,
    digest,
    isEdited: digest !== digestOf(text),
    from: index,
    to: index + whole.length,
  }));
}

export const hasSection = (body: string, name: string) => sectionsIn(body).some((section) => section.name === name);

function withSection(body: string, wanted: WantedSection): string {
  const sections = sectionsIn(body);
  const text = marked(wanted);
  const present = sections.find(({ name }) => name === wanted.name);
  if (present) {
    const isCurrent = present.digest === sectionsIn(text)[0]?.digest;
    return present.isEdited || isCurrent ? body : body.slice(0, present.from) + text + body.slice(present.to);
  }
  const last = sections.at(-1);
  if (!last || !wanted.addBefore) return body;
  const next = sections.find(({ name }) => wanted.addBefore?.includes(name!));
  return next
    ? `${body.slice(0, next.from)}${text}\n\n${body.slice(next.from)}`
    : `${body.slice(0, last.to)}\n\n${text}${body.slice(last.to)}`;
}

/** A description that has none of Parallax's sections is a person's, and is returned as it is. */
export const withSections = (body: string, wanted: WantedSection[]) => wanted.reduce(withSection, body);
