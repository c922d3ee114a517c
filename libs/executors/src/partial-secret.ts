/** A Parallax key, which is masked by its shape, cut short. */
const PARTIAL_KEY = /\bp(?:r(?:x(?:_\w{0,52})?)?)?$/;

/** How much of the end of `text` may be the start of a secret whose rest has yet to arrive. */
export function partialSecretLength(text: string, secrets: readonly string[]): number {
  let longest = PARTIAL_KEY.exec(text.slice(-60))?.[0].length ?? 0;
  for (const secret of secrets) {
    for (let length = Math.min(secret.length - 1, text.length); length > longest; length--) {
      if (text[text.length - length] === secret[0] && text.endsWith(secret.slice(0, length))) longest = length;
    }
  }
  return longest;
}
