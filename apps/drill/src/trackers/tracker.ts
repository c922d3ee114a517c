import { MARKERS } from '#rules';
import type { Webhook } from '#simulators';
import type { DrillFault } from '../faults.js';

/** An issue that the drill has opened. Its labels and comments are as the tracker last showed them. */
export interface DrillItem {
  readonly labels: readonly string[];
  readonly comments: readonly { body: string }[];
  addLabel(name: string): void | Promise<void>;
  edit(text: { body: string }): void | Promise<void>;
}

export const isSettled = ({ labels }: DrillItem) => labels.includes(MARKERS.done) || labels.includes(MARKERS.failed);

/**
 * The drill's own repository on a forge, or its team on a tracker, as a maintainer uses it. The drill knows a forge only
 * through this interface, and nothing here goes through Parallax.
 */
export interface DrillTracker {
  /** Its entry in the server's config. It stays the same when a fault renames the repository. */
  readonly project: { id: string; provider: string; apiUrl: string; token: string; filters: object };
  readonly faults: DrillFault[];
  /** The calls that the product sent for anything but its own repository. None of them was passed on. */
  readonly refusedCalls: readonly string[];

  /** The webhook collects signed deliveries for the drill to carry. Undefined when the server cannot reach this machine. */
  addWebhook(secret: string): Promise<Webhook | undefined>;
  openIssue(issue: { title: string; labels: string[] }): Promise<DrillItem>;
  /** Brings items up to date: the labels of the unfinished ones, or the labels and comments of all. */
  refresh(what: 'progress' | 'everything'): Promise<void>;
  /** Removes what it made on a real server, unless that `isKept`. Returns the addresses of what is left there. */
  close(isKept: boolean): Promise<string[]>;
}

/** A real forge to run the drill on. */
export interface RealServer {
  provider: string;
  apiUrl: string;
  token: string;
}
