import { CircleAlert, CircleCheck, CircleDashed, CircleX, Webhook } from 'lucide-react';
import type { ProjectDto } from '#sdk';
import { textAt } from '../forms/paths.js';
import type { Look } from '../ui/statuses.js';

export const PROVIDER_NAMES: Record<string, string> = {
  github: 'GitHub',
  linear: 'Linear',
  beads: 'Beads',
  webhook: 'Signed webhooks',
};

export const isPolled = ({ provider }: ProjectDto) => provider !== 'webhook';

export function sourceOf({ provider, filters }: ProjectDto): string {
  const [owner, repo, team] = ['owner', 'repo', 'team'].map((field) => textAt(filters, field));
  if (provider === 'beads') return `Beads store ${textAt(filters, 'store')}`;
  if (provider === 'linear') return team ? `Linear team ${team}` : 'All of Linear';
  return provider === 'github' ? `${owner}/${repo}` : 'Signed webhooks';
}

export const whatIsMissing = ({ missingPermissions }: ProjectDto) =>
  missingPermissions.map(({ permission, consequence }) => `Its token lacks “${permission}”. ${consequence}`).join(' ');

export function healthOf(project: ProjectDto): Look {
  if (project.lastError) return { label: 'Failing', tone: 'bad', icon: CircleX, meaning: project.lastError };
  if (project.missingPermissions.length)
    return { label: 'Limited', tone: 'attention', icon: CircleAlert, meaning: whatIsMissing(project) };
  if (!isPolled(project)) {
    return project.hasWebhookSecret
      ? { label: 'Listening', tone: 'good', icon: Webhook }
      : {
          label: 'No secret',
          tone: 'attention',
          icon: Webhook,
          meaning: 'Webhooks are refused until it has a secret.',
        };
  }
  return project.lastPolledAt
    ? { label: 'Watching', tone: 'good', icon: CircleCheck }
    : { label: 'First poll', tone: 'quiet', icon: CircleDashed, meaning: 'Its first poll has yet to end.' };
}
