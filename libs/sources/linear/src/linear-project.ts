import { z } from 'zod';
import { linear } from '#descriptions/linear';
import { projectFields, hasName, type WithSource } from '#sources/port';

const name = z.string().trim().min(1).max(200);

export const linearProjectSchema = z.strictObject({
  ...projectFields,
  provider: z.literal('linear'),
  filters: z
    .strictObject({
      team: z
        .string()
        .trim()
        .toUpperCase()
        .regex(/^[A-Z0-9]{1,20}$/, "must be the team's key, such as ENG in ENG-12")
        .optional()
        .describe('Watch only the team with this key.'),
      state: name.optional().describe('Route only issues in the state of this name.'),
      project: name.optional().describe('Route only issues in the Linear project of this name.'),
      labels: z.array(name).max(100).optional().describe('Route only issues with any of these.'),
      repository: z
        .string()
        .trim()
        .max(200)
        .regex(/^(?!\.+\/)[\w.-]+\/(?!\.+$)[\w.-]+$/, 'must be OWNER/REPO')
        .optional()
        .describe("The repository that its issues' work is done in."),
    })
    .default({}),
});

export type LinearProject = WithSource<z.output<typeof linearProjectSchema>>;

export function endpointOf({ apiUrl = linear.api.defaultUrl }: Pick<LinearProject, 'apiUrl'>): string {
  return apiUrl.endsWith('/graphql') ? apiUrl : `${apiUrl}/graphql`;
}

/** Older OAuth tokens have no prefix and are 64 hex digits. */
export const isOauthToken = (token: string | null | undefined) => /^lin_oauth_|^[0-9a-f]{64}$/.test(token ?? '');

/** The watched team's present key. */
export const teamKeyOf = ({ filters, source }: LinearProject) => source?.name ?? filters.team;

/** The id decides where both sides have one, since a team's key changes and another team may take it. */
export function watchesTeam({ filters, source }: LinearProject, { id, key }: { id?: string | undefined; key: string }) {
  if (!source) return !filters.team || filters.team === key.toUpperCase();
  return id && source.id ? id === source.id : hasName(source, key);
}

/** Selects the watched team, or with `neq` every other. Undefined when every team is watched. */
export function teamFilterOf(project: LinearProject, comparison: 'eq' | 'neq' = 'eq') {
  if (project.source?.id) return { id: { [comparison]: project.source.id } };
  const key = teamKeyOf(project);
  return key ? { key: { [comparison]: key } } : undefined;
}

/** `ENG` for `eng-12`, and undefined for anything that is not an identifier. */
export function teamKeyIn(identifier: string): string | undefined {
  return /^([a-z0-9]{1,20})-[1-9]\d{0,9}$/i.exec(identifier)?.[1]?.toUpperCase();
}
