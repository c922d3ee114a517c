import type { SourceDescription, WriteKind } from '#descriptions/port';
import type { Item, Occurrence } from '#rules';
import type { ForgeHints } from './forge.js';
import type { WithSource } from './source.js';
import type * as port from './tracker.js';
import type { WebhookSigning } from './webhook-signing.js';

type If<Condition extends boolean, Ability> = Condition extends true ? Ability : unknown;
type Has<Source, Part> = Source extends Part ? true : false;
type Includes<List extends readonly string[], Wanted> = [Extract<List[number], Wanted>] extends [never] ? false : true;
type Writes<Source extends SourceDescription, Kind extends WriteKind> = Includes<Source['writes'], Kind>;

/** A tracker with every ability that the source's description promises, so that a missing one does not compile. */
export type TrackerFor<Source extends SourceDescription> = port.Tracker &
  If<Has<Source, { trust: { who: 'roles' } }>, port.RoleChecking & port.HistoryReading> &
  If<Has<Source, { api: object }>, port.TokenChecking> &
  If<Has<Source, { code: object }>, port.CodeHosting & port.SourceFinding> &
  If<Includes<Source['triggers'], Occurrence['type']>, port.OccurrenceReading> &
  If<Writes<Source, 'postComment'>, port.Commenting> &
  If<Writes<Source, 'labels'>, port.Labelling> &
  If<Writes<Source, 'state'>, port.StateSetting> &
  If<Writes<Source, 'assignee'>, port.Assigning>;

/** What a project's credential may do, as `init` and `preflight` report it. */
export interface ProjectAccess {
  /** What is likely to fail later. */
  warnings?: { detail: string; fix: string }[];
  /** Null for an App, and without a credential. */
  login: string | null;
  /** Why the project can be read but cannot work: its writes, or its look-ups of roles, will be refused. */
  readOnlyBecause?: string | undefined;
  /** Why Parallax could not open a pull request there, although the project works otherwise. */
  cannotOpenBecause?: string | undefined;
  missingPermissions?: port.MissingPermission[];
}

/** For a source that is reached with a token. */
export interface CredentialUse<Spec> {
  /** The normalised URL that a credential for this API is sent to. */
  addressOf(apiUrl: string): string;

  /** Names the credential, for sharing its rate limit. May hold the secret itself. */
  nameOf(spec: Spec): string;

  /** Changes nothing. Throws a `TrackerError` when the credential is refused or cannot see the repository or team. */
  checkAccess(spec: Spec, interests: port.Interests): Promise<ProjectAccess>;
}

export interface WebhookReading<Spec> {
  signing: WebhookSigning;

  /**
   * Names the items to read again, from a body whose signature was verified. Nothing of the payload is ever stored.
   * `poll` is for news that names no item, such as a commit's status.
   */
  read(spec: WithSource<Spec>, body: Buffer): port.WebhookNotice[] | 'poll';

  /** For a source with a `forge`. It reads the same verified body. */
  readHints?(spec: WithSource<Spec>, body: Buffer): ForgeHints;
}

/** The code behind a source's description. `Spec` is a project as its owner wrote it. */
export interface TrackerAdapter<Spec, Connected = port.Tracker> {
  /** Names what is watched. When it changes, the stored items belong to something else, unless it was only renamed. */
  sourceOf(spec: Spec): string;

  /** For a tracker with `findSource`: the name that the filters give, if they give one, and the other filters. */
  splitFilters?(spec: Spec): { sourceName: string | undefined; others: object };

  /** The `owner/repo` that its items' work is done in. */
  repositoryOf?(spec: WithSource<Spec>): string | undefined;

  /** Why the project's filters leave this item out, if they do. */
  filteredOut?(spec: Spec, item: Item): string | undefined;

  /**
   * A key by which `read` and the writes reach the item that `ref` names, if it could be one of this project's.
   * A stored item's own key wins over it, since a tracker's stable key may not follow from the ref.
   */
  keyOf?(spec: WithSource<Spec>, ref: string): string | undefined;

  /** Whether a stored key is of this project's source, on a tracker where two sources can have had the same refs. */
  ownsKey?(spec: WithSource<Spec>, key: string): boolean;

  /** The ref of the item that a page's URL shows, if the URL has this tracker's form. */
  refIn?(url: URL): string | undefined;

  credential?: CredentialUse<Spec>;

  /** Absent for a source that has no tracker to send webhooks. */
  webhooks?: WebhookReading<Spec>;

  /** Absent for a source that has no items to read or write. */
  connect?(spec: WithSource<Spec>, client: port.RateLimitedClient, stores?: port.StoreLink): Connected;
}

type Needs<Part extends keyof TrackerAdapter<never>> = Record<Part, unknown>;

/** An adapter with every part that the source's description promises. The registry holds each adapter to this. */
export type AdapterFor<Source extends SourceDescription, Spec> = TrackerAdapter<Spec, TrackerFor<Source>> &
  If<Has<Source, { isPolled: true }>, Needs<'connect' | 'keyOf'>> &
  If<Has<Source, { isPolled: true; takesWebhooks: true }>, Needs<'webhooks'>> &
  If<Has<Source, { api: object }>, Needs<'credential'>> &
  If<Has<Source, { code: object }>, Needs<'repositoryOf' | 'splitFilters'>>;
