import { Refusal } from '#rules';
import type { ItemAddress } from '#sources/port';
import { z } from 'zod';
import { watchesTeam, type LinearProject } from './linear-project.js';

const inTeam = z.object({ team: z.object({ id: z.string().optional(), key: z.string().optional() }).nullish() });

const eventSchema = z.object({ type: z.string() });

const issueEventSchema = z.object({
  data: inTeam.extend({ id: z.guid() }),
  updatedFrom: z.record(z.string(), z.unknown()).nullish(),
});

const commentEventSchema = z.object({ data: z.object({ issueId: z.guid().nullish(), issue: inTeam.nullish() }) });

function addressesIn(project: LinearProject, payload: unknown): ItemAddress[] {
  // A workspace's hook also delivers its other teams.
  const isElsewhere = (issue: z.output<typeof inTeam> | null | undefined) =>
    !!issue?.team?.key && !watchesTeam(project, { id: issue.team.id, key: issue.team.key });

  const { type } = eventSchema.parse(payload);
  if (type === 'Issue') {
    const { data, updatedFrom } = issueEventSchema.parse(payload);
    if (isElsewhere(data) && !updatedFrom?.teamId) return [];
    return [{ key: data.id, kind: 'issue', ...(!!updatedFrom?.labelIds && { suspectHistory: true }) }];
  }
  if (type !== 'Comment') return [];
  const { issueId, issue } = commentEventSchema.parse(payload).data;
  return issueId && !isElsewhere(issue) ? [{ key: issueId, kind: 'issue' }] : [];
}

/**
 * The age of `webhookTimestamp` is not checked. A replay only asks for a read, whereas Linear's retries come hours later,
 * may keep the first timestamp, and get the hook disabled if they are refused.
 */
export function readLinearDelivery(project: LinearProject, body: Buffer): ItemAddress[] {
  try {
    return addressesIn(project, JSON.parse(body.toString('utf8')));
  } catch {
    throw new Refusal('invalid', 'invalid_payload', 'The body is not a Linear event.');
  }
}
