import { named, spansOf } from './spans.js';

const IMAGE_TAG = /<!--[^]*?(?:-->|$)|<img\s(?:[^<>]*?\s)?src="([^"<>]+)"/gi;

/** The addresses of a text's images, in order. An image within code or an HTML comment is not shown, and is left out. */
export function imageUrlsIn(markdown: string): string[] {
  const spans = spansOf(markdown);
  const urlsByEnd = named(spans, ['URL']).toReversed();
  return named(spans, ['Image', 'HTMLTag', 'HTMLBlock']).flatMap((image) => {
    // Some editors write a pasted image as a tag.
    if (image.name !== 'Image')
      return [...markdown.slice(image.from, image.to).matchAll(IMAGE_TAG)].flatMap(([, url]) => url ?? []);
    // The description may hold an address too, so the image's own is the last.
    const url = urlsByEnd.find(({ from, to }) => from > image.from && to < image.to);
    return url ? markdown.slice(url.from, url.to).replace(/^<|>$/g, '') : [];
  });
}
