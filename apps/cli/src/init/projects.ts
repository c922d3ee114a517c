import which from 'which';
import { apiUrlOf, serverOf, watchedBy, type SourceWith } from '#descriptions';
import { formatProblem, lastPartsOf, parseWith } from '#rules';
import { TrackerError } from '#sources/port';
import { adapterFor, checkProjectAccess, projectSchema, type ProjectSpec } from '#sources/registry';
import { whatIsMissing } from '#wording';
import { projectsWatching } from '../preflight/pull-request-checks.js';
import { flagIn, INIT_SOURCES, projectFlagsOf } from '../source-flags.js';
import { addressProblem, withoutEndSlash } from '../words.js';
import { flaggedProjects, remoteOf } from './clone.js';
import { freeName, type Entry } from './config-draft.js';
import { findForge, FORGE_FLAGS } from './find-forge.js';
import type { Checkout, Setup } from './setup.js';
import { findTokens, tokenAdviceFor, tokenVariablesAt, type Caution, type FoundToken } from './tokens.js';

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
    /** Set for the project that a clone's remote led to. */
    private readonly caution?: Caution,
  ) {
    const { options } = setup;
    const { sources, token, apiUrl } = projectFlagsOf(kind);
    this.flags = { sources: flagIn(options, sources), token: flagIn(options, token), apiUrl: flagIn(options, apiUrl) };
  }

  async addAll(mayAsk: boolean): Promise<void> {
    const { dialogue } = this.setup;
    const { noun, example } = this.kind.watching;
    const question = `Which ${this.kind.name} ${noun} should Parallax watch? Type ${example}. Leave it empty to skip ${this.kind.name}.`;
    const validate = (typed: string) => (this.kind.watching.parse(typed) ? undefined : `"${typed}" is not ${example}.`);
    for (const typed of this.flags.sources?.flatMap((list) => list.trim().split(/\s*,\s*/)) ?? []) {
      const problem = validate(typed);
      if (problem) dialogue.refuse(problem);
      else await this.add(typed);
    }
    if (this.flags.sources || !mayAsk) return;
    for (let typed, asked = question; (typed = await dialogue.text(asked, { validate }));) {
      await this.add(typed);
      asked = `Another ${this.kind.name} ${noun}? Leave it empty if there is none.`;
    }
  }

  /** Returns the project's id, unless it was left out. */
  async add(typed: string, foundAt?: string): Promise<string | undefined> {
    const { draft, dialogue } = this.setup;
    const { provider, api, watching } = this.kind;
    const { ids, filters, apiUrl: implied } = watching.parse(typed)!;
    const projects = draft.entries('projects');
    const indexAt = (apiUrl: string | undefined) =>
      projects.findIndex((other) => watchesSame(other, { provider, filters, apiUrl }));
    let apiUrl = this.flags.apiUrl ?? foundAt ?? implied;
    if (!apiUrl && !api.defaultUrl && indexAt(undefined) < 0) {
      apiUrl = await this.askAddress();
      if (!apiUrl) return undefined;
    }
    // A remote on the public service is not that of a namesake on another server.
    const index = indexAt(apiUrl ?? (this.caution && api.defaultUrl));
    if (index >= 0) {
      await this.repair(projects[index]!, index);
      return String(projects[index]!.id);
    }

    const project = { id: freeId(ids, projects), provider, filters, ...(apiUrl && { apiUrl }) };
    const found = await this.findToken(project, apiUrl);
    if (!found) return undefined;
    draft.add('projects', { ...project, token: draft.keepSecret(api.savedAs, found.token) });
    const text = `Added the project ${project.id} (${watchedBy(project)}), with the token from ${found.source}. ${found.text}`;
    dialogue[found.kind === 'ok' ? 'say' : 'warn'](text);
    return project.id;
  }

  private async askAddress(): Promise<string> {
    const { dialogue } = this.setup;
    const { name, api } = this.kind;
    if (!dialogue.canAsk) dialogue.refuse(`${name} needs --${projectFlagsOf(this.kind).apiUrl}: ${api.urlHint}.`);
    const question = `What is the address of its API? Type ${api.urlHint}. Leave it empty to skip this project.`;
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
    for await (const found of findTokens(this.kind, this.setup.draft.environment, apiUrl, this.caution))
      if (!elsewhere.some(({ token }) => token === found.token)) yield found;
    for (const { id, provider, apiUrl: its, token } of this.setup.draft.entries('projects'))
      if (provider === this.kind.provider && its === apiUrl && typeof token === 'string')
        yield { token, source: `the project ${String(id)}` };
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
    const advice = this.caution
      ? `Set ${tokenVariablesAt(this.kind, apiUrl, true)[0]} to ${this.kind.api.tokenAdvice}.`
      : tokenAdviceFor(this.kind);
    const problem = [...refusals, `No token was found that can see ${watchedBy(project)}. ${advice}`].join('\n');
    // Nobody asked for a clone's project by name, so the agents and the repository are saved without it.
    dialogue[this.caution ? 'warn' : 'refuse'](problem);
    for (
      let token;
      (token = await dialogue.secret(`Paste a ${this.kind.name} token. Leave it empty to skip this project.`));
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

function cautionFor({ dialogue }: Setup, source: SourceWith<'watching' | 'api'>, apiUrl: string | undefined): Caution {
  const choices = [
    { value: 'yes', label: 'Yes' },
    { value: 'no', label: 'No, I will paste a token' },
  ];
  const agrees = async (question: string) =>
    dialogue.canAsk && (await dialogue.choose(question, choices, 'yes')) === 'yes';
  return {
    mayUseTool: async (program) =>
      !!which.sync(program, { nothrow: true }) &&
      (await agrees(`May Parallax use the token that ${program} is signed in with?`)),
    maySend: async (variable, server) => {
      if (dialogue.canAsk) return agrees(`Is the token in ${variable} for ${server}?`);
      const flag = `--${projectFlagsOf(source).apiUrl} ${apiUrl}`;
      dialogue.warn(
        `${variable} was not sent to ${server}. If its token is for that server, run init again with ${flag}.`,
      );
      return false;
    },
  };
}

const remoteOfCheckout = ({ draft }: Setup, { path, index }: Checkout) =>
  remoteOf(path, draft.entries('repositories')[index]!.remote as string | undefined);

function watcherOf({ draft }: Setup, remote: string | undefined): string | undefined {
  const projects = draft.entries('projects').flatMap((entry) => projectSchema.safeParse(entry).data ?? []);
  return remote && projectsWatching({ remote }, projects)[0]?.id;
}

/** Finds the forge that the remote is on, and adds the project there. Returns its id. */
async function addProjectOf(setup: Setup, { name }: Checkout, remote: string | undefined): Promise<string | undefined> {
  const { options, dialogue, draft } = setup;
  if (!remote)
    return void dialogue.warn(`${name} has no remote that names an owner and a repository, so it gets no project.`);
  const forge = await findForge(remote, options, draft.entries('projects'));
  if (!forge) {
    const known = watcherOf(setup, remote);
    if (!known)
      dialogue.warn(`No forge that Parallax knows answers for ${remote}. Name the repository with ${FORGE_FLAGS}.`);
    return known;
  }
  const { source, apiUrl } = forge;
  const slug = lastPartsOf(remote);
  dialogue.say(`Its remote is ${slug}, on ${source.name} at ${serverOf({ provider: source.provider, apiUrl })}.`);
  const isNamed = flagIn(options, projectFlagsOf(source).apiUrl);
  return new ProjectAdder(setup, source, isNamed ? undefined : cautionFor(setup, source, apiUrl)).add(slug, apiUrl);
}

/** Returns the id of the project that watches the checkout, if there is one. */
export async function addProjects(setup: Setup, checkout: Checkout | undefined): Promise<string | undefined> {
  const watched = setup.draft.entries('projects').map(({ id }) => String(id));
  if (watched.length) setup.dialogue.say(`Watched so far: ${watched.join(', ')}.`);
  const remote = checkout && remoteOfCheckout(setup, checkout);
  const isFlagged = flaggedProjects(setup.options).length > 0;
  const found = checkout && !isFlagged ? await addProjectOf(setup, checkout, remote) : undefined;
  const before = watcherOf(setup, remote);
  for (const kind of INIT_SOURCES) await new ProjectAdder(setup, kind).addAll(!found);
  const after = watcherOf(setup, remote);
  // A namesake on another server is the clone's project only if the person has named it.
  return found ?? (isFlagged || after !== before ? after : undefined);
}
