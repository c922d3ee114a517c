import { DIRECT_CLIENT } from '#sources/port';
import { adapterFor, projectSchema } from '#sources/registry';
import { LossyProxy } from '../support/lossy-proxy.js';
import type { SourceDriver } from './source-driver.js';

const interests = new Set(['comment']);
const stored = (value) => JSON.parse(JSON.stringify(value));

/**
 * Watches a source through its adapter, and reads only what the port tells the collectors to read. So whatever it misses,
 * the adapter has failed to report.
 */
export class Watcher {
  /** The fetched items, by key. */
  known = new Map();
  /** The comments that have been heard, by their item's key and then by id. */
  heard = new Map();
  /** The ids of our own comments. */
  effectIds = [];
  cursor = null;
  /** How many writes still get their reply before one loses it. */
  repliesLeft = Infinity;

  static async start(driver: SourceDriver) {
    const watcher = Object.assign(new Watcher(), { driver });
    const project = { ...driver.project };
    if (project.apiUrl) {
      const { origin } = new URL(project.apiUrl);
      watcher.proxy = await LossyProxy.before(origin);
      project.apiUrl = project.apiUrl.replace(origin, watcher.proxy.url);
    }
    watcher.project = projectSchema.parse(project);
    watcher.adapter = adapterFor(watcher.project);
    watcher.connect();
    const name = watcher.adapter.splitFilters?.(watcher.project).sourceName;
    if (name) watcher.follow({ ...(await watcher.tracker.findSource({ name })), keyPrefix: name.toLowerCase() });
    return watcher;
  }

  /** The new tracker remembers nothing, as after a restart. */
  connect() {
    const losesReply = () => this.repliesLeft-- === 0;
    const send = (terms, request) => {
      if (terms.isWrite && losesReply()) this.proxy.lose('');
      return DIRECT_CLIENT.send(terms, request);
    };
    const stores = this.driver.linkToStores?.(losesReply);
    this.tracker = this.adapter.connect(this.project, { ...DIRECT_CLIENT, send }, stores);
    return this.tracker;
  }

  follow(found) {
    const before = this.project.source;
    this.project = { ...this.project, source: { ...before, ...found, formerNames: before ? [before.name] : [] } };
    this.connect();
  }

  /** Reads one poll to its end, and returns its pages. `betweenPages` is given the pages so far. */
  async poll(betweenPages = undefined) {
    const pages = [];
    for (let position; !pages.length || position;) {
      if (position) await betweenPages?.(pages);
      const page = await this.tracker.poll(this.cursor, { position, distrustCache: false, interests, openPulls: [] });
      for (const fetched of page.fetchedItems) await this.take(fetched, fetched.mayHideChange);
      for (const address of page.alsoRead) await this.read(address);
      pages.push(page);
      position = page.position && stored(page.position);
    }
    this.cursor = stored(pages.at(-1).cursor);
    if (pages.at(-1).listsAllOpen) {
      const listed = new Set(pages.flatMap(({ fetchedItems }) => fetchedItems.map(({ key }) => key)));
      for (const { key, item } of this.open) if (!listed.has(key)) await this.read({ key, kind: item.kind });
    }
    return pages;
  }

  /** Undefined for an item that it does not know under its present ref. */
  find(handle) {
    const ref = this.driver.refOf(handle);
    return [...this.known.values()].find(({ item }) => item.ref === ref);
  }

  get open() {
    return [...this.known.values()].filter(({ item }) => !item.isClosed);
  }

  /** From now on it reads the comments of an item that has news, as the collectors do when a route waits for comments. */
  listen() {
    this.isListening = true;
  }

  commentsOn(handle) {
    return [...(this.heard.get(this.find(handle).key)?.values() ?? [])];
  }

  async read(address) {
    const fetched = await this.tracker.read(address);
    if (fetched) await this.take(fetched, true);
    else this.known.delete(address.key);
    return fetched;
  }

  async take(fetched, mayHaveNews) {
    const before = this.known.get(fetched.key);
    this.known.set(fetched.key, fetched);
    const hasNews = mayHaveNews || !before || fetched.updatedAt > before.updatedAt;
    if (!this.isListening || !hasNews) return;
    const heard = this.heard.get(fetched.key) ?? new Map();
    const since = [...heard.values()].at(-1)?.at ?? new Date(0);
    for (const comment of await this.tracker.occurrences(fetched, { since, interests, effectIds: this.effectIds }))
      heard.set(comment.id, comment);
    this.heard.set(fetched.key, heard);
  }

  stop() {
    return this.proxy?.close();
  }
}
