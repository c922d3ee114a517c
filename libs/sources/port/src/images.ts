import type { FetchedImage, FetchedImages, ImageLink } from './discussion.js';
import { download, type Fetcher } from './download.js';
import { TrackerError } from './tracker-error.js';

const MIB = 2 ** 20;

export const IMAGE_LIMITS = { count: 10, bytesEach: 5 * MIB, bytesInAll: 20 * MIB };

/** How each format begins, in hex. SVG is left out, since it is text that can hide instructions and scripts. */
const SIGNATURES: [FetchedImage['mediaType'], RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
];

/** Where a tracker keeps what people upload. */
export interface FileStorage {
  holds(url: URL): boolean;
  /** Sent only to a URL that the storage holds. */
  authorization?: string | undefined;
}

/** Does the work of `Discussions.fetchImages` for any tracker. */
export async function fetchImages(
  client: Fetcher,
  storage: FileStorage,
  links: readonly ImageLink[],
): Promise<FetchedImages> {
  const distinct = [...new Map(links.map((link) => [link.url, link])).values()];
  const held = distinct.filter(({ downloadUrl }) => URL.canParse(downloadUrl) && storage.holds(new URL(downloadUrl)));
  const downloads = new Map(
    await Promise.all(
      held.slice(0, IMAGE_LIMITS.count).map(async (link) => [link, await fetchImage(client, storage, link)] as const),
    ),
  );

  const result: FetchedImages = { images: [], skipped: [] };
  let room = IMAGE_LIMITS.bytesInAll;
  for (const link of distinct) {
    const skip = (reason: string) => result.skipped.push({ url: link.url, reason });
    const image = downloads.get(link);
    if (!held.includes(link)) skip("It is not in the tracker's own file storage.");
    else if (!image) skip(`Only the first ${IMAGE_LIMITS.count} images are fetched.`);
    else if (typeof image === 'string') skip(image);
    else if (image.bytes.length > room) skip(`The images together exceed ${IMAGE_LIMITS.bytesInAll / MIB} MiB.`);
    else {
      room -= image.bytes.length;
      result.images.push(image);
    }
  }
  return result;
}

/** Returns the image, or the reason why there is none. */
async function fetchImage(client: Fetcher, storage: FileStorage, link: ImageLink): Promise<FetchedImage | string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of download(client, new URL(link.downloadUrl), storage.authorization)) {
      size += chunk.length;
      if (size > IMAGE_LIMITS.bytesEach) return `It is larger than ${IMAGE_LIMITS.bytesEach / MIB} MiB.`;
      chunks.push(chunk);
    }
  } catch (error) {
    if (error instanceof TrackerError) return error.message;
    throw error;
  }
  const bytes = Buffer.concat(chunks);
  const mediaType = SIGNATURES.find(([, start]) => start.test(bytes.toString('hex', 0, 12)))?.[0];
  return mediaType ? { url: link.url, mediaType, bytes } : 'It is not a PNG, JPEG, GIF or WebP image.';
}
