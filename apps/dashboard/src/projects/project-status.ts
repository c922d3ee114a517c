import { CircleAlert, CircleCheck, CircleDashed, CircleX, Webhook } from 'lucide-react';
import type { ProjectDto } from '#sdk';
import { whatIsMissing } from '#wording';
import type { StatusStyle } from '../ui/status.js';

export function projectStyleOf(project: ProjectDto): StatusStyle {
  if (project.lastError) return { label: 'Failing', tone: 'bad', icon: CircleX, meaning: project.lastError };
  if (project.missingPermissions.length)
    return {
      label: 'Limited',
      tone: 'attention',
      icon: CircleAlert,
      meaning: whatIsMissing(project.missingPermissions),
    };
  if (!project.isPolled) {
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
