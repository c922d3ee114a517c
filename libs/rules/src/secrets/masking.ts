const MASK = '[secret]';

/** Masking anything shorter would blank out ordinary words. */
export const SHORTEST_SECRET = 8;

const PARALLAX_KEY = /\bprx_(?:usr|rnr|run|agt)_[0-9a-f]{48}\b/g;

/** Matches the start of a Parallax key at the end of a text. */
const PARTIAL_KEY = /\bp(?:r(?:x(?:_\w{0,52})?)?)?$/;

/** A PEM file's first and last lines, and the fields of a JSON file, also occur in texts that hold no secret. */
const COMMON_LINE = /^(-----|"[^"]*"\s*:)/;

const hexOf = (character: string) => character.charCodeAt(0).toString(16);
const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

function inUrls(text: string): string[] {
  const component = encodeURIComponent(text);
  const strict = component.replace(/[!'()*]/g, (character) => `%${hexOf(character).toUpperCase()}`);
  return [
    component,
    strict,
    strict.replaceAll('%2F', '/'),
    strict.replaceAll('%20', '+'),
    strict.replace(/%\w\w/g, (escape) => escape.toLowerCase()),
    new URLSearchParams({ a: text }).toString().slice('a='.length),
    encodeURI(text),
  ];
}

function spellingsOfOne(secret: string): string[] {
  if (/^[\w.-]+$/.test(secret)) return [secret];
  const json = inJson(secret);
  const lines = secret.includes('\n') ? secret.split('\n').map((line) => line.trim()) : [];
  return [
    secret,
    ...inUrls(secret.toWellFormed()),
    json,
    inJson(json),
    json.replaceAll('/', '\\/'),
    json.replace(/[\u0080-\uFFFF]/g, (character) => `\\u${hexOf(character).padStart(4, '0')}`),
    // A shell's trace quotes it like this.
    secret.replaceAll("'", "'\\''"),
    ...lines.filter((line) => line.length >= SHORTEST_SECRET && !COMMON_LINE.test(line)),
  ];
}

/** Every way in which programs commonly print these secrets, longest first. A multi-line secret also counts line by line. */
function spellingsOf(secrets: Iterable<string>): string[] {
  const spellings = [...secrets].filter((secret) => secret.length >= SHORTEST_SECRET).flatMap(spellingsOfOne);
  return [...new Set(spellings)].sort((a, b) => b.length - a.length);
}

const masked = (text: string, spellings: string[]) =>
  spellings.reduce((rest, spelling) => rest.replaceAll(spelling, MASK), text).replace(PARALLAX_KEY, MASK);

export const maskSecrets = (text: string, secrets: Iterable<string>) => masked(text, spellingsOf(secrets));

function unfinishedLength(text: string, spellings: string[]): number {
  let longest = PARTIAL_KEY.exec(text.slice(-60))?.[0].length ?? 0;
  for (const spelling of spellings) {
    for (let length = Math.min(spelling.length - 1, text.length); length > longest; length--) {
      if (text[text.length - length] === spelling[0] && text.endsWith(spelling.slice(0, length))) longest = length;
    }
  }
  return longest;
}

/** How much of the end of `text` may be the start of a secret whose rest has yet to arrive. */
export const partialSecretLength = (text: string, secrets: Iterable<string>) =>
  unfinishedLength(text, spellingsOf(secrets));

/**
 * For text that arrives in pieces. `ready` is masked. `withheld` is not, and may be the start of a secret: put it
 * before the next piece, or mask it when there is none.
 */
export function maskSoFar(text: string, secrets: Iterable<string>): { ready: string; withheld: string } {
  const spellings = spellingsOf(secrets);
  let cut = text.length - unfinishedLength(text, spellings);
  // The end of a whole secret can look like the start of another, and the cut must not part it.
  for (const spelling of spellings) {
    const start = text.indexOf(spelling, cut - spelling.length + 1);
    if (start >= 0 && start < cut) cut = start;
  }
  const key = /\bprx_\w{0,52}$/.exec(text.slice(Math.max(cut - 56, 0), cut));
  if (key && cut < text.length) cut -= key[0].length;
  return { ready: masked(text.slice(0, cut), spellings), withheld: text.slice(cut) };
}
