/** In this order, since Edge also says that it is Chrome, Chrome that it is Safari, and a phone that it is a desktop. */
const BROWSERS = { Edge: /Edg\w*\//, Firefox: /Firefox|FxiOS/, Chrome: /Chrom|CriOS/, Safari: /Safari/ };
const SYSTEMS = { iOS: /iPhone|iPad/, Android: /Android/, Windows: /Windows/, macOS: /Macintosh/, Linux: /Linux/ };

/** A few words by which a person recognises a browser, such as "Firefox on macOS". */
export function browserNameOf(userAgent = ''): string {
  const first = (known: Record<string, RegExp>) => Object.keys(known).find((name) => known[name]!.test(userAgent));
  return [first(BROWSERS) ?? 'A browser', first(SYSTEMS)].filter(Boolean).join(' on ');
}
