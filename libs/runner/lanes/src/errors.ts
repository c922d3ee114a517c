/** Ends a run, with a message that tells a person what to do. */
export class LaneError extends Error {}

/** The remote does not answer, or refuses us. The same call may do later. */
export class RemoteUnavailable extends LaneError {}

/** Stops a push for a reason that another round of the agent can remove. */
export class FixableError extends LaneError {}
