import { cleanText } from '#rules';
import type { TrackerError } from '#sources/port';

/** A refused request costs quota, so a refusal stands for this long before GitHub is asked again. */
const ASK_AGAIN_MS = 5 * 60_000;

/** The reads that one permission covers, by their path below the repository. The first match counts. */
const AREAS = {
  checks: /^\/commits\/[^/]+\/check-runs$/,
  statuses: /^\/commits\/[^/]+\/status$/,
  contents: /^\/commits\b/,
  actions: /^\/actions\//,
  roles: /^\/collaborators\//,
  pulls: /^\/pulls\b/,
  issues: /^\/issues$/,
};

export type PermissionArea = keyof typeof AREAS;

export function areaOf(pathInRepository: string): PermissionArea | undefined {
  return (Object.keys(AREAS) as PermissionArea[]).find((area) => AREAS[area].test(pathInRepository));
}

/** Turns `issues=write; pull_requests=write` into the names in GitHub's settings. A semicolon separates alternatives. */
export function permissionNamedBy(header: string): string {
  const nameOf = (entry: string) => {
    const [id = '', level = ''] = entry.trim().split('=');
    const name = id === 'statuses' ? 'commit statuses' : id.replaceAll('_', ' ');
    return `${name.charAt(0).toUpperCase()}${name.slice(1)}: ${level === 'write' ? 'read and write' : level}`;
  };
  return cleanText(header.slice(0, 200))
    .split(';')
    .map((set) => set.split(',').map(nameOf).join(', with '))
    .join(', or ');
}

/** Remembers which reads GitHub has refused one credential. Times are on GitHub's clock. */
export class Refusals {
  private readonly byArea = new Map<PermissionArea, { error: TrackerError; at: number }>();
  private clockAheadMs = 0;

  setClock(clock: Date): void {
    this.clockAheadMs = clock.getTime() - performance.now();
  }

  /** The last answer in this area, if it was a refusal. */
  of(area: PermissionArea): TrackerError | undefined {
    return this.byArea.get(area)?.error;
  }

  /** The refusal, while it is too recent to ask again. */
  recent(area: PermissionArea): TrackerError | undefined {
    const refusal = this.byArea.get(area);
    return refusal && performance.now() + this.clockAheadMs < refusal.at + ASK_AGAIN_MS ? refusal.error : undefined;
  }

  remember(area: PermissionArea, error: TrackerError): void {
    this.byArea.set(area, { error, at: performance.now() + this.clockAheadMs });
  }

  forget(area: PermissionArea): void {
    this.byArea.delete(area);
  }
}
