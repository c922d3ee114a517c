import { apiUrlOf, watchedBy, type SourceWith } from '#descriptions';
import { formatProblem, parseWith } from '#rules';
import { TrackerError } from '#sources/port';
import { adapterFor, checkProjectAccess, projectSchema, type ProjectSpec } from '#sources/registry';
import { whatIsMissing } from '#wording';
import { flagIn, INIT_SOURCES, projectFlagsOf } from '../source-flags.js';
import { addressProblem, withoutEndSlash } from '../words.js';
import { freeName, type Entry } from './config-draft.js';
import type { Setup } from './setup.js';
import { findTokens, tokenAdviceFor, type FoundToken } from './tokens.js';

/** `away` means that the tracker could not be reached, so the token may still be good. */
type Verdict = { kind: 'ok' | 'warned' | 'read-only' | 'away' | 'refused'; text: string };

async function judge(entry: object): Promise<Verdict> {
  const parsed = parseWith(projectSchema, entry);
  if (!parsed.ok) return { kind: 'refused', text: parsed.problems.map(formatProblem).join('; ') };
  try {
    const { login, readOnlyBecause, warnings = [], missingPermissions = [] } = await checkProjectAccess(parsed.value);
    if (warnings.length)
      return { kind: 'warned', text: warnings.map(({ detail, fix }) => `${detail} ${fix}`).join(' ') };
    if (readOnlyBecause) return { kind: 'read-only', text: `Its routes will not work, since ${readOnlyBecause}.` };
    if (missingPermissions.length) return { kind: 'warned', text: whatIsMissing(missingPermissions) };
    return { kind: 'ok', text: login ? `It acts as ${login}.` : 'It acts as an App.' };
  } catch (error) {
    if (!(error instanceof TrackerError)) throw error;
    return { kind: error.kind === 'permanent' ? 'refused' : 'away', text: error.message };
  }
}

/** Adds one tracker's projects. A token that worked for one is tried first for the next. */
class ProjectAdder {
  private readonly flags: { sources: string[] | undefined; token: string | undefined; apiUrl: string | undefined };
  /** By the API's address, since a token must not be sent to another server. */
  private readonly lastTokens = new Map<string | undefined, FoundToken>();

  constructor(
    private readonly setup: Setup,
    private readonly kind: SourceWith<'watching' | 'api'>,
  ) {
    const { options } = setup;
    const { sources, token, apiUrl } = projectFlagsOf(kind);
    this.flags = { sources: flagIn(options, sources), token: flagIn(options, token), apiUrl: flagIn(options, apiUrl) };
  }

  async addAll(): Promise<void> {
    const { dialogue } = this.setup;
    const { noun, example } = this.kind.watching;
    const question = `Which ${this.kind.name} ${noun} should be watched?`;
    const validate = (typed: string) => (this.kind.watching.parse(typed) ? undefined : `"${typed}" is not ${example}.`);
    for (const typed of this.flags.sources?.flatMap((list) => list.trim().split(/\s*,\s*/)) ?? []) {
      const problem = validate(typed);
      if (problem) dialogue.refuse(problem);
      else await this.add(typed);
    }
    if (this.flags.sources) return;
    for (let typed; (typed = await dialogue.text(`${question} Give ${example}, or nothing to go on.`, { validate }));)
      await this.add(typed);
  }

  private async add(typed: string): Promise<void> {
    const { draft, dialogue } = this.setup;
    const { provider, api, watching } = this.kind;
    const { ids, filters, apiUrl: implied } = watching.parse(typed)!;
    const projects = draft.entries('projects');
    const indexAt = (apiUrl: string | undefined) =>
      projects.findIndex((other) => watchesSame(other, { provider, filters, apiUrl }));
    let apiUrl = this.flags.apiUrl ?? implied;
    if (!apiUrl && !api.defaultUrl && indexAt(undefined) < 0) {
      apiUrl = await this.askAddress();
      if (!apiUrl) return;
    }
    const index = indexAt(apiUrl);
    if (index >= 0) return this.repair(projects[index]!, index);

    const project = { id: freeId(ids, projects), provider, filters, ...(apiUrl && { apiUrl }) };
    const found = await this.findToken(project, apiUrl);
    if (!found) return;
    draft.add('projects', { ...project, token: draft.keepSecret(api.savedAs, found.token) });
    const text = `Added the project ${project.id} (${watchedBy(project)}), with the token from ${found.source}. ${found.text}`;
    dialogue[found.kind === 'ok' ? 'say' : 'warn'](text);
  }

  private async askAddress(): Promise<string> {
    const { dialogue } = this.setup;
    const { name, api } = this.kind;
    if (!dialogue.canAsk) dialogue.refuse(`${name} needs --${projectFlagsOf(this.kind).apiUrl}: ${api.urlHint}.`);
    const question = `Where is its API? Give ${api.urlHint}, or nothing to leave this one out.`;
    return withoutEndSlash(await dialogue.text(question, { validate: addressProblem }));
  }

  /** An existing project's token is replaced only if a flag gives another, or if the tracker refuses it. */
  private async repair(project: Entry, index: number): Promise<void> {
    const { draft, dialogue } = this.setup;
    const name = `The project ${String(project.id)}`;
    const isKept =
      project.app ||
      (this.flags.token ? this.flags.token === project.token : (await judge(project)).kind !== 'refused');
    if (isKept) return dialogue.say(`${name} is there already.`);
    const found = await this.findToken(
      project as Entry & { provider: string; filters: object },
      project.apiUrl as string | undefined,
    );
    if (!found) return;
    draft.replaceSecret('projects', index, 'token', this.kind.api.savedAs, found.token);
    dialogue.say(`${name} now has the token from ${found.source}. ${found.text}`);
  }

  private async *candidates(apiUrl: string | undefined): AsyncGenerator<FoundToken, void, undefined> {
    if (this.flags.token) return yield { token: this.flags.token.trim(), source: 'the command line' };
    const lastToken = this.lastTokens.get(apiUrl);
    if (lastToken) yield lastToken;
    // A token that a project uses at one address is not tried at another.
    const elsewhere = this.setup.draft.entries('projects').filter((project) => project.apiUrl !== apiUrl);
    for await (const found of findTokens(this.kind, this.setup.draft.environment, apiUrl))
      if (!elsewhere.some(({ token }) => token === found.token)) yield found;
  }

  /** Picks the first token that can write, or else the first that can read, or else asks the person for one. */
  private async findToken(project: { provider: string; filters: object }, apiUrl: string | undefined) {
    const { dialogue } = this.setup;
    const tried: (FoundToken & Verdict)[] = [];
    for await (const found of this.candidates(apiUrl)) {
      if (tried.some(({ token }) => token === found.token)) continue;
      const judged = { ...found, ...(await judge({ ...project, token: found.token })) };
      if (['ok', 'warned', 'away'].includes(judged.kind)) return this.remember(apiUrl, judged);
      tried.push(judged);
    }
    const readOnly = tried.find(({ kind }) => kind === 'read-only');
    if (readOnly) return readOnly;

    const refusals = tried.map(({ source, text }) => `With the token from ${source}: ${text}`);
    dialogue.refuse(
      [...refusals, `No token was found that can see ${watchedBy(project)}. ${tokenAdviceFor(this.kind)}`].join('\n'),
    );
    for (
      let token;
      (token = await dialogue.secret(`Paste a ${this.kind.name} token, or nothing to leave this one out.`));
    ) {
      const judged = { token, source: 'your answer', ...(await judge({ ...project, token })) };
      if (judged.kind !== 'refused') return this.remember(apiUrl, judged);
      dialogue.refuse(judged.text);
    }
    return undefined;
  }

  private remember(apiUrl: string | undefined, judged: FoundToken & Verdict) {
    this.lastTokens.set(apiUrl, judged);
    return judged;
  }
}

function freeId(wanted: string[], projects: Entry[]): string {
  const isTaken = (id: string) => !id || projects.some((project) => project.id === id);
  return wanted.find((id) => !isTaken(id)) ?? freeName(wanted.at(-1)!, isTaken);
}

/** Whether two projects watch the same source. If `wanted` has no `apiUrl`, any host matches. */
function watchesSame({ provider, filters, apiUrl }: Entry, wanted: Entry): boolean {
  const [present, sought] = [
    { provider, filters, apiUrl },
    { ...wanted, apiUrl: wanted.apiUrl ?? apiUrl },
  ].map((entry): ProjectSpec | undefined => projectSchema.safeParse({ ...entry, id: 'any' }).data);
  if (!present || !sought || present.provider !== sought.provider) return false;
  const adapter = adapterFor(present);
  const addressOf = (project: ProjectSpec) => adapter.credential?.addressOf(apiUrlOf(project)!);
  return addressOf(present) === addressOf(sought) && adapter.sourceOf(present) === adapter.sourceOf(sought);
}

export async function addProjects(setup: Setup): Promise<void> {
  const watched = setup.draft.entries('projects').map(({ id }) => String(id));
  if (watched.length) setup.dialogue.say(`Watched so far: ${watched.join(', ')}.`);
  for (const kind of INIT_SOURCES) await new ProjectAdder(setup, kind).addAll();
}
