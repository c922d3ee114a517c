import { statfsSync } from 'node:fs';

const MB = 1024 * 1024;
const FULL_BELOW = MB;
/** Postgres makes its log in files of 16 MB, and cannot go on until the next one fits. */
const ENOUGH = 20 * MB;
/** How long a refused write means a full disk. Only refusals reveal a quota or a remote disk, and sweeps retry sooner. */
const REFUSAL_COUNTS_MS = 30_000;

export const ROOM_NEEDED = `${ENOUGH / MB} MB`;

/** Whether the database's disk is full. `folder` is the data folder, if the database is there. */
export class DiskSpace {
  private refusedAt = -Infinity;
  private isLow = false;

  constructor(private readonly folder?: string) {}

  noteRefusal(): void {
    this.refusedAt = performance.now();
    this.isLow ||= !this.hasRoom;
  }

  get hasRoom(): boolean {
    return this.freeBytes() >= ENOUGH;
  }

  /** Says that the disk is full, while it is. The check neither writes nor queries the database. */
  get problem(): string | undefined {
    const free = this.freeBytes();
    if (this.isLow && free >= ENOUGH) this.refusedAt = -Infinity;
    this.isLow = free < (this.isLow ? ENOUGH : FULL_BELOW);
    if (this.isLow)
      return `The disk is full: the data folder has ${Math.floor(free / MB)} MB free, and needs ${ROOM_NEEDED}.`;
    const isRefusing = performance.now() - this.refusedAt < REFUSAL_COUNTS_MS;
    return isRefusing ? "The database's disk is full, or its quota is used up." : undefined;
  }

  private freeBytes(): number {
    if (!this.folder) return Infinity;
    const { blocks, bavail, bsize } = statfsSync(this.folder);
    // Some network file systems report no size at all.
    return blocks ? bavail * bsize : Infinity;
  }
}
