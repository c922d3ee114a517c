import { z } from 'zod';
import { API_PATH } from '#descriptions/gitea';
import { projectFields, repositoryFilters, type WithSource } from '#sources/port';

const API_URL_RULE = `must be the address of the server's API, such as https://git.example.com${API_PATH}`;

export const giteaProjectSchema = z.strictObject({
  ...projectFields,
  provider: z.literal('gitea'),
  apiUrl: projectFields.apiUrl
    .refine((url) => url?.endsWith(API_PATH) ?? true, API_URL_RULE)
    .nonoptional(API_URL_RULE)
    .describe(`The server's API, which ends in ${API_PATH}.`),
  filters: repositoryFilters,
});

export type GiteaProject = WithSource<z.output<typeof giteaProjectSchema>>;
