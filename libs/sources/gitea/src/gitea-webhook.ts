import { z } from 'zod';
import { plainLabels, Refusal } from '#rules';
import {
  hmacSigning,
  invalidSignature,
  isOwnRepository,
  keyFor,
  type ForgeHints,
  type WebhookNotice,
  type WebhookReading,
} from '#sources/port';
import type { GiteaProject } from './gitea-project.js';

const numbered = z
  .object({
    number: z.int().positive(),
    pull_request: z.unknown().optional(),
    labels: z.array(z.object({ name: z.string() })).nullish(),
  })
  .nullish();
const account = z
  .object({ login: z.string().regex(/^[\w.-]{1,100}$/) })
  .optional()
  .catch(undefined);

/** The kind of event is told from the body, because the header that names it is not signed. */
const payloadSchema = z.object({
  repository: z.object({ id: z.number(), full_name: z.string() }).nullish(),
  action: z.string().optional(),
  issue: numbered,
  pull_request: numbered,
  sender: account,
  requested_reviewer: account,
  comment: z.object({}).nullish(),
  /** Of a commit status. The creation of a branch has a `sha` too, but no `state`. */
  sha: z.string().optional(),
  state: z.string().optional(),
  ref: z.string().optional(),
  ref_type: z.string().optional(),
});

/** Empty for another repository's event, which a hook of the organization or the server also delivers. */
function parse(project: GiteaProject, body: Buffer): z.output<typeof payloadSchema> {
  try {
    const payload = payloadSchema.parse(JSON.parse(body.toString('utf8')));
    return payload.repository && isOwnRepository(project, payload.repository) ? payload : {};
  } catch {
    throw new Refusal('invalid', 'invalid_payload', 'The body is not a Gitea event in JSON.');
  }
}

function read(project: GiteaProject, body: Buffer): WebhookNotice[] | 'poll' {
  const payload = parse(project, body);
  const { action = '', issue, pull_request: pull, comment, state, sender, requested_reviewer: reviewer } = payload;
  if (state === 'failure' || state === 'error') return 'poll';
  const subject = pull ?? issue;
  if (!subject) return [];
  // A delivery does not say which label changed, nor whether it was added, so any of them may be new.
  const labels = ['opened', 'label_updated'].includes(action)
    ? plainLabels(subject.labels?.map(({ name }) => name) ?? [])
    : [];
  const suspectHistory = labels.length > 0 || action === 'assigned' || action === 'review_requested';
  return [
    {
      key: keyFor(project, subject.number),
      kind: pull || subject.pull_request ? 'pull_request' : 'issue',
      suspectHistory,
      actor: suspectHistory || comment ? sender?.login : undefined,
      about: comment ? { occurrence: 'comment' } : undefined,
      namesAdded: action === 'review_requested' && reviewer ? [reviewer.login] : labels,
    },
  ];
}

function readHints(project: GiteaProject, body: Buffer): ForgeHints {
  const { issue, pull_request: pull, sha, state, ref, ref_type: refType } = parse(project, body);
  const number = (pull ?? (issue?.pull_request ? issue : undefined))?.number;
  const branch = ref?.match(/^refs\/heads\/(.+)/)?.[1] ?? (refType === 'branch' ? ref : undefined);
  return { pulls: number ? [number] : [], branches: branch ? [branch] : [], commits: sha && state ? [sha] : [] };
}

const checkSignature = hmacSigning('X-Gitea-Signature');

export const giteaWebhooks: WebhookReading<GiteaProject> = {
  signing(secret, headers) {
    // Gitea signs the JSON within a form, and not the body that it sends.
    if (headers['content-type']?.startsWith('application/x-www-form-urlencoded'))
      throw invalidSignature("A form cannot be verified. Set the hook's content type to application/json.");
    return checkSignature(secret, headers);
  },
  read,
  readHints,
};
