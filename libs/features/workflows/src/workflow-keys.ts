/** The keys of the `workflow` queue. */
export const runKey = (orgId: string, workflowRunId: string) => `run/${orgId}/${workflowRunId}`;
export const tickKey = (orgId: string, workflowId: string) => `tick/${orgId}/${workflowId}`;
