/** The most comments of an item that are returned. The newest are kept. */
export const MAX_DISCUSSION_COMMENTS = 500;

export interface Comment {
  id: string;
  /** The account as items and `Vetting` name it. Empty when it has been deleted. */
  author: string;
  /** What people call the author. */
  authorName: string;
  isBot: boolean;
  /** Markdown, without any mark of ours. */
  body: string;
  url: string;
  createdAt: Date;
  /** When it was last edited, or else written. Without it, a stranger's comment is never shown to an agent. */
  updatedAt?: Date;
  /** The key or id under which Parallax posted it. Null for anyone else's, even if it copies our mark. */
  ownKey: string | null;
}

/** Times may be whole seconds, so an edit in the same one counts as later. Without a time of the last edit, nothing is sure. */
export function isUnchangedSince({ createdAt, updatedAt }: Comment, seenAt: Date): boolean {
  return !!updatedAt && (updatedAt <= createdAt || updatedAt < seenAt);
}

export interface ImageLink {
  /** As the text gives it. */
  url: string;
  /** Where the bytes are. It may grant access by itself and expire in minutes, so never store or show it. */
  downloadUrl: string;
}

export interface Discussion {
  /** The images in the item's own text. */
  images: ImageLink[];
  /** Oldest first. Strangers' comments are among them. */
  comments: (Comment & { images: ImageLink[] })[];
  /** How many older comments were left out. */
  omittedComments: number;
}

export interface FetchedImage {
  url: string;
  /** Judged by the bytes, whatever the server calls them. */
  mediaType: 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp';
  bytes: Buffer;
}

export interface FetchedImages {
  images: FetchedImage[];
  /** `reason` is a sentence for a person or an agent. */
  skipped: { url: string; reason: string }[];
}

/** What has been said on an item. Reading and fetching are separate, so that a stranger's images need not be fetched. */
export interface Discussions {
  /** Null when the item is gone. `ownKeys` are the ids that our comments on it were posted with. */
  read(key: string, ownKeys: readonly string[]): Promise<Discussion | null>;

  /**
   * Fetches links from a `read` that was just made, in order and within `IMAGE_LIMITS`. It asks only the tracker's own
   * file storage, since anyone can write an address into a comment. An image that fails is skipped, and nothing throws.
   */
  fetchImages(links: readonly ImageLink[]): Promise<FetchedImages>;
}

/** Keeps the newest comments that a discussion may hold. */
export function toDiscussion(images: ImageLink[], comments: Discussion['comments']): Discussion {
  const kept = comments.slice(-MAX_DISCUSSION_COMMENTS);
  return { images, comments: kept, omittedComments: comments.length - kept.length };
}
