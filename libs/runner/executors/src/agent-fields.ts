import { z } from 'zod';
import { accountFields, contractSchema, isWorkflowAgent } from '#rules';

/** The fields of every agent, whatever its executor. The limits are the server's. */
export const agentFields = {
  profile: z
    .string('must be the name that routes will target')
    .trim()
    .min(1, 'must not be blank')
    .max(100)
    .regex(/^\P{Cc}*$/u, 'must not contain control characters')
    .refine((profile) => !isWorkflowAgent(profile), 'must not begin with "workflow:", which names a workflow'),
  ...accountFields,
  role: z.string().max(1000).optional(),
  displayName: z.string().max(200).optional(),
  avatarUrl: z
    .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
    .max(2000)
    .optional(),
  enabled: z.boolean().optional(),
  contract: contractSchema
    .extend({ timeoutSeconds: z.number().positive().optional().describe('No run lasts longer, whatever it asks for.') })
    .optional(),
};
