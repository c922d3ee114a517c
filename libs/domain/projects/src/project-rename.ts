import { hasName, isSameName } from '#sources/port';
import { needsIdentifying, writtenNameOf } from './project-spec.js';
import type { RenameDto } from './project.dto.js';
import type { Project } from './project.entity.js';

export function renameOf(project: Project): RenameDto | null {
  const { source } = project;
  if (!source || !writtenNameOf(project) || needsIdentifying(project)) return null;
  const { name: to, writtenAs, formerNames } = source;
  const isOutdated = !isSameName(writtenAs, to);
  const from = isOutdated ? writtenAs : formerNames.at(-1);
  if (!from) return null;
  const sentences = [
    `${from} was renamed ${to}.`,
    hasName(source, from) ? '' : `Something else is now called ${from}, and this project does not watch it.`,
    isOutdated ? `Parallax follows ${to}. Changing the project's filters to that name loses nothing.` : '',
  ];
  return { from, to, note: sentences.filter(Boolean).join(' ') };
}
