import { z } from 'zod';
import type { IssueFields } from '../issue.js';
import { found, invalidInput, LinearError } from '../linear-error.js';
import type { Nodes } from './nodes.js';

// GraphQL has checked the types. These add what Linear checks afterwards, such as that an id is a UUID and not a name.
const optional = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);
const Ids = optional(z.array(z.uuid()));
const IssueUpdate = z.object({
  labelIds: Ids,
  addedLabelIds: Ids,
  removedLabelIds: Ids,
  stateId: z.uuid().optional(),
  assigneeId: z.uuid().nullish(),
  delegateId: z.uuid().nullish(),
  title: z.string().min(1).optional(),
  description: z.string().nullish(),
});
const NewLabel = z.object({
  id: optional(z.uuidv4()),
  name: z.string(),
  color: optional(z.string().regex(/^#[\da-f]{6}$/i)),
  description: optional(z.string()),
  isGroup: optional(z.boolean()),
  parentId: optional(z.uuid()),
  teamId: optional(z.string()),
});
const NewComment = z.object({ id: optional(z.uuidv4()), issueId: z.string(), body: z.string().regex(/\S/) });

interface Arguments {
  id: string;
  labelId: string;
  input: unknown;
}

export function mutations(nodes: Nodes): object {
  const { workspace, viewerId } = nodes;
  const outcome = (fields: object) => ({ success: true, lastSyncId: workspace.clock.milliseconds(), ...fields });

  function updateIssue(id: string, input: unknown): object {
    const { labelIds, addedLabelIds = [], removedLabelIds = [], ...rest } = validate(IssueUpdate, input);
    const issue = found('Issue', workspace.findIssue(id));
    const present = labelIds ?? issue.fields.labelIds;
    if (removedLabelIds.some((labelId) => !present.includes(workspace.labels.get(labelId).id))) {
      throw invalidInput('Label not on issue');
    }
    const kept = present.filter((labelId) => !removedLabelIds.includes(labelId));
    const changes: Partial<IssueFields> = { ...rest, labelIds: [...kept, ...addedLabelIds] };
    issue.update(changes, viewerId);
    return outcome({ issue: nodes.issue(issue) });
  }

  function createLabel(input: unknown): object {
    const { name, parentId, teamId, ...options } = validate(NewLabel, input);
    const team = teamId === undefined ? null : found('Team', workspace.findTeam(teamId));
    if (team?.labelManagement === 'owner' && viewerId !== workspace.users.maintainerId)
      throw new LinearError('forbidden', 'Only team owners can manage labels');
    const parent = parentId === undefined ? null : workspace.labels.get(parentId);
    return outcome({ issueLabel: nodes.label(workspace.labels.create(name, { ...options, team, parent })) });
  }

  function createComment(input: unknown): object {
    const { id, issueId, body } = validate(NewComment, input);
    const comment = found('Issue', workspace.findIssue(issueId)).comment(body, viewerId, id);
    return outcome({ comment: nodes.comment(found('Comment', workspace.comments.get(comment.id))) });
  }

  return {
    issueRemoveLabel: ({ id, labelId }: Arguments) => updateIssue(id, { removedLabelIds: [labelId] }),
    issueUpdate: ({ id, input }: Arguments) => updateIssue(id, input),
    issueLabelCreate: ({ input }: Arguments) => createLabel(input),
    commentCreate: ({ input }: Arguments) => createComment(input),
  };
}

function validate<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw invalidInput('Argument Validation Error', problems.join('; '));
}
