import { z } from 'zod';

const MOST_GRANTS = 200;

const paths = z
  .array(
    z
      .string()
      .max(4096)
      .regex(/^(\/|~(\/|$))/, 'must begin with / or ~/')
      .regex(/^[^*?\p{Cc}]*$/u, 'must name one file or folder, without * or ?'),
  )
  .max(MOST_GRANTS)
  .optional();

const grantsSchema = z.strictObject({
  read: paths.describe('Files and folders that it may also read.'),
  write: paths.describe('Files and folders that it may also change.'),
  hosts: z
    .array(
      z
        .string()
        .max(260)
        .regex(
          /^((\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d{1,5})?$/i,
          'must be a host, such as pypi.org, *.example.com or 127.0.0.1:8080',
        ),
    )
    .max(MOST_GRANTS)
    .optional()
    .describe("Hosts that it may also reach on a stranger's work. On other work the network is open."),
  sockets: z.boolean().optional().describe("Lets it use Unix sockets, Docker's and the desktop's among them."),
});

/** The `isolation` field of an agent or a repository. */
export const isolationSchema = z
  .union([z.literal('none'), grantsSchema], 'must be "none", or grants such as { read: [~/.npmrc] }')
  .optional();

export type Grants = z.output<typeof grantsSchema>;
export type IsolationConfig = z.output<typeof isolationSchema>;
