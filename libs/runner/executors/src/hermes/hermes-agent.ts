import { z } from 'zod';
import { agentFields } from '../agent-fields.js';

export const hermesAgentSchema = z.strictObject({
  ...agentFields,
  executor: z.literal('hermes'),
  baseUrl: z
    .url({ protocol: /^https?$/, abort: true, error: 'must be a URL such as http://127.0.0.1:8642/p/product' })
    .refine((url) => !/[?#]|\/\/[^/]*@/.test(url), 'must have no credentials, query or fragment'),
  apiKey: z
    .string("must be the profile's API_SERVER_KEY")
    .trim()
    .regex(/^[ -~]+$/, "must be the profile's API_SERVER_KEY: one line of ASCII, not blank"),
  /** The profile's `approvals.timeout`, which Hermes does not always tell. */
  hermesApprovalSeconds: z.number().positive().max(31_536_000).optional(),
});

export type HermesAgent = z.output<typeof hermesAgentSchema>;

/** One spelling for the addresses that plainly name the same profile. */
export function profileAddress(baseUrl: string): string {
  const url = new URL(baseUrl);
  if (url.hostname === 'localhost' || url.hostname === '[::1]') url.hostname = '127.0.0.1';
  return url.origin + url.pathname.replace(/\/+$/, '').replace(/\/p\/default$/, '');
}

/** How long Hermes waits for an approval: as the agent's config says, or else by Hermes' default in that dialect. */
export function approvalSecondsOf(
  agent: Pick<HermesAgent, 'hermesApprovalSeconds'>,
  dialect: string | undefined,
): number {
  return agent.hermesApprovalSeconds ?? (dialect === 'A' ? 60 : 300);
}
