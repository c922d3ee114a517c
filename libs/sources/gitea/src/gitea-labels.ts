import { Mutex } from 'async-mutex';
import { cleanText, includesName, LABEL_COLOR, withoutNames } from '#rules';
import { isSameName, TrackerError } from '#sources/port';
import { ifAvailable, type GiteaApi } from './gitea-api.js';
import { namesOf } from './gitea-items.js';
import type { Label } from './gitea-shapes.js';

/** Gitea matches a label's name only in the same case, and passes over an unknown one, so labels are written by id. */
export class GiteaLabels {
  /** Gitea would make a second label of the same name for each run that began at the same moment. */
  private readonly creating = new Mutex();

  constructor(private readonly api: GiteaApi) {}

  async names(): Promise<string[]> {
    return namesOf(await this.usable((await this.api.locate()).owner.login));
  }

  async add(number: number, names: readonly string[], signal?: AbortSignal) {
    const { api } = this;
    const { owner } = await api.locate(signal);
    const path = `issues/${number}/labels`;
    const before = await api.get<Label[]>(`${api.repo}/${path}`, signal);
    let after = before;
    // One request for several labels of one exclusive scope could leave them all on.
    for (const name of withoutNames(names, namesOf(before))) {
      const id = await this.creating.runExclusive(() => this.idOf(owner.login, path, name, signal));
      after = await api.write<Label[]>('POST', path, { labels: [id] }, signal);
      if (!after.some((label) => label.id === id))
        throw new TrackerError('permanent', `Gitea would not add the label "${name}".`);
    }
    const present = namesOf(after);
    // A label that a person took off meanwhile was not displaced, and is left for a read to find.
    const isRival = (lost: string) =>
      lost.includes('/') && names.some((name) => isSameName(scopeOf(name), scopeOf(lost)));
    return {
      added: present.filter((name) => includesName(names, name)),
      displaced: withoutNames(namesOf(before), present).filter(isRival),
    };
  }

  async remove(number: number, name: string, signal?: AbortSignal): Promise<string[]> {
    const { api } = this;
    await api.locate(signal);
    const path = `issues/${number}/labels`;
    const matching = (await api.get<Label[]>(`${api.repo}/${path}`, signal)).filter((label) =>
      isSameName(cleanText(label.name), name),
    );
    for (const { id } of matching) await api.write('DELETE', `${path}/${id}`, undefined, signal);
    return matching.length ? namesOf(matching) : [name];
  }

  /** The repository's, and then its organization's if the token may list those. */
  private async usable(owner: string): Promise<Label[]> {
    const { api } = this;
    const lists = [api.all<Label>(`${api.repo}/labels`), api.all<Label>(`/orgs/${owner}/labels`).catch(ifAvailable)];
    return (await Promise.all(lists)).flatMap((labels) => labels ?? []);
  }

  private async idOf(owner: string, path: string, name: string, signal?: AbortSignal): Promise<number> {
    const { api } = this;
    const among = (labels: Label[]) =>
      labels.find((label) => label.name === name) ?? labels.find((label) => isSameName(label.name, name));
    const label =
      among(await this.usable(owner)) ??
      // Adding by name finds a label of the organization that the token may not list.
      among(await api.write<Label[]>('POST', path, { labels: [name] }, signal)) ??
      (await api.write<Label>('POST', 'labels', { name, color: `#${LABEL_COLOR}` }, signal));
    return label.id;
  }
}

const scopeOf = (name: string) => name.slice(0, name.lastIndexOf('/') + 1);
