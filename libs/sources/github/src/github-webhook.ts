import { z } from 'zod';
import { isMarker, Refusal } from '#rules';
import { isOwnRepository, type WebhookNotice } from '#sources/port';
import { keyFor, type GithubProject } from './github-project.js';

/** These fields only make a read faster, so one that has another form is left out. */
const hint = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

const account = hint(z.object({ login: z.string().regex(/^[\w.[\]-]{1,100}$/) }));

const numbered = z
  .object({
    number: z.int().positive(),
    pull_request: z.unknown().optional(),
    labels: hint(z.array(z.object({ name: z.string() }))),
  })
  .optional();

export const repositorySchema = z.object({ id: z.number().optional(), full_name: z.string() }).optional();

const payloadSchema = z.object({
  repository: repositorySchema,
  action: z.string().optional(),
  label: z.object({ name: z.string() }).nullish(),
  check_run: z.object({ pull_requests: z.array(numbered.unwrap()).default([]) }).optional(),
  comment: z.object({}).optional(),
  sender: account,
  assignee: account,
  requested_reviewer: account,
  issue: numbered,
  pull_request: numbered,
});

export function parsePayload<Payload>(schema: z.ZodType<Payload>, body: Buffer): Payload {
  const text = body.toString('utf8');
  try {
    // The format is detected from the body, because the content type is not signed.
    const json = text.startsWith('payload=') ? new URLSearchParams(text).get('payload') : text;
    return schema.parse(JSON.parse(json ?? ''));
  } catch {
    throw new Refusal(
      'invalid',
      'invalid_payload',
      'The body is not a GitHub event, as JSON or as a form with "payload".',
    );
  }
}

function topicOf({
  action,
  label,
  comment,
  issue,
  check_run: check,
}: z.output<typeof payloadSchema>): WebhookNotice['about'] {
  if (check) return { occurrence: 'check_failed' };
  if (comment && issue) return { occurrence: 'comment' };
  const isOfLabel = action === 'labeled' || action === 'unlabeled';
  return isOfLabel && label && isMarker(label.name) ? { marker: label.name, added: action === 'labeled' } : undefined;
}

function namesAddedBy(payload: z.output<typeof payloadSchema>): string[] {
  const { action, label, assignee, requested_reviewer: reviewer, issue, pull_request: pull } = payload;
  if (action === 'opened') return (pull ?? issue)?.labels?.map(({ name }) => name) ?? [];
  if (action === 'labeled') return label && !isMarker(label.name) ? [label.name] : [];
  const person = action === 'assigned' ? assignee : action === 'review_requested' ? reviewer : undefined;
  return person ? [person.login] : [];
}

export function readGithubDelivery(project: GithubProject, body: Buffer): WebhookNotice[] {
  const payload = parsePayload(payloadSchema, body);
  const { repository, action, sender, issue, pull_request: pull, check_run: check } = payload;
  // An organization's hook also delivers its other repositories.
  if (repository && !isOwnRepository(project, repository)) return [];
  const namesAdded = namesAddedBy(payload);
  const suspectHistory = action === 'review_requested' || action === 'assigned' || namesAdded.length > 0;
  const isNewComment = action === 'created' && !!payload.comment;
  const subjects = [pull ?? issue ?? (action === 'completed' ? check?.pull_requests : undefined) ?? []].flat();
  return subjects.map((subject) => ({
    key: keyFor(project, subject.number),
    kind: subject === issue && !subject.pull_request ? 'issue' : 'pull_request',
    suspectHistory,
    actor: suspectHistory || isNewComment ? sender?.login : undefined,
    about: topicOf(payload),
    namesAdded,
  }));
}
