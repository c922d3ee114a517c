/** A mistake that the operator can mend. Its message is all they need, so no stack is shown. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}
