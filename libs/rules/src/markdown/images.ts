import { named, spansOf } from './spans.js';

/** The addresses of a text's inline images, in order. An image within code or an HTML comment is not shown, and is left out. */
export function imageUrlsIn(markdown: string): string[] {
  const spans = spansOf(markdown);
  const urlsByEnd = named(spans, ['URL']).toReversed();
  return named(spans, ['Image']).flatMap((image) => {
    // The description may hold an address too, so the image's own is the last.
    const url = urlsByEnd.find(({ from, to }) => from > image.from && to < image.to);
    return url ? markdown.slice(url.from, url.to).replace(/^<|>$/g, '') : [];
  });
}
