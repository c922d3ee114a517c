import { createHash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expandHome, packagePath } from '#platform/config';
import { removeLongAbsent } from './absent-owners.js';
import type { Confinement } from './confinement.js';
import { identityPrelude, profilePrelude, variablesFor } from './environment.js';
import type { Grants, IsolationConfig } from './grants.js';
import { homeLinks, restoredLinks } from './home-links.js';
import { isWithin, outermost, realPathOf } from './paths.js';
import { namedByVariables, needsOfProgram, toolchainsOn } from './toolchains.js';

/** Where people keep their files, and programs their sockets and scratch work. */
const PRIVATE_FOLDERS = ['/home', '/Users', '/root', '/tmp', '/var/tmp', '/run/user', '/run/secrets', '/mnt/c/Users'];

/** In a person's own checkout, these would run code the next time that they use git or an agent there. */
const RUN_LATER = [
  '.git/config',
  '.git/hooks',
  '.claude',
  '.codex',
  '.agents',
  '.opencode',
  '.mcp.json',
  'opencode.json',
  '.vscode',
];

const SCRIPT = /\.([cm]?[jt]s|py|sh|bash|rb|pl|jar)$/;

/** Our own CLI, which agents call, and the sandbox's helper, which is among its packages. */
function ownPackage(): string[] {
  const root = packagePath();
  const packages = /^.*?\/node_modules(?=\/)/.exec(root)?.[0];
  return packages ? [packages] : ['dist', 'node_modules', 'package.json'].map((name) => join(root, name));
}

const existing = (paths: string[]) => paths.flatMap((path) => realPathOf(path) ?? []);

/** Turns any name into a folder's name that no other name gets. */
const folderName = (name: string) =>
  `${name.replace(/[^\w-]/g, '_').slice(0, 40)}-${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;

function made(...parts: string[]): string {
  const folder = join(...parts);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return realPathOf(folder) ?? folder;
}

/** One process, as far as its confinement depends on it. */
export interface ProcessToConfine {
  runId: string;
  /**
   * `operator` is a program of the operator's own, outside a lane. `setup` is a repository's set-up in an agent's
   * checkout, and `check` is its set-up or a gate in the gates' checkout.
   */
  role: 'operator' | 'agent' | 'setup' | 'check';
  /** The agent's profile, or for a set-up or check the repository's name. */
  name: string;
  config: IsolationConfig;
  cwd: string | undefined;
  isReadOnly?: boolean | undefined;
  /** Where its home, temporary folder and cache are made, if it must not share them with the rest of its run. */
  ownFolder?: string | undefined;
  /** The lane's repository, and the folders that the lane may read: parts of its clone, and the run's context. */
  repository?: { name: string; sharedFolders: string[] } | undefined;
  /** The work is on a stranger's text or code. */
  isUntrusted: boolean;
  /** All that it may reach, besides what is granted. Undefined for the whole network. */
  hosts?: string[] | undefined;
  /** Its whole environment, and the part of that which the config gives. */
  env: NodeJS.ProcessEnv;
  ownEnv: Record<string, string> | undefined;
  /** The command from the config. Its program and the scripts that it names by their whole paths may be read. */
  command?: string[] | undefined;
  /** Where its program looks for a login, relative to the home folder. See `loginFolder`. */
  loginFile?: string | undefined;
  onRefusal(advice: string): void;
}

/** Decides, for one runner, what each process may touch. */
export class Isolation {
  private clones: string[] = [];
  private readonly keys = new Set<string>();

  constructor(
    private readonly dataDir: string,
    /** When this is false, only an agent or repository that has an `isolation` of its own is confined. */
    private readonly isOnByDefault = true,
    /** Further paths to hide, such as the config file. */
    private readonly privatePaths: string[] = [],
  ) {}

  /** Hides the clones of the runner's repositories from every confined process. */
  hide(clones: string[]): void {
    this.clones = clones;
  }

  /** Hides the runner's signing keys, which may lie outside every hidden folder. */
  hideKeys(files: string[]): void {
    for (const file of files) this.keys.add(file);
  }

  /** The same rules, with the processes' homes and caches in another folder. This data folder stays hidden from them. */
  keptIn(folder: string): Isolation {
    const isolation = new Isolation(folder, this.isOnByDefault, [this.dataDir, ...this.privatePaths]);
    isolation.hide(this.clones);
    return isolation;
  }

  isOn(config: IsolationConfig): boolean {
    return config === undefined ? this.isOnByDefault : config !== 'none';
  }

  /** Holds an agent's own login, as `auth.json`. All its homes link to that file, since a copy's tokens would go stale. */
  loginFolder(profile: string): string {
    return made(this.dataDir, 'sandbox', 'agents', folderName(profile), 'login');
  }

  /** Holds a repository's package caches. The one named `agent` serves its lanes. */
  cachesOf(repository: string): string {
    return made(this.dataDir, 'sandbox', 'caches', folderName(repository));
  }

  /** Removes the folders that were made for one run. */
  async forget(runId: string): Promise<void> {
    await rm(join(this.dataDir, 'sandbox', 'runs', folderName(runId)), { recursive: true, force: true });
  }

  /** Removes the homes and package caches of agents and repositories that have long been out of the config. */
  async forgetAllBut({ agents, repositories }: { agents: string[]; repositories: string[] }): Promise<void> {
    await removeLongAbsent(join(this.dataDir, 'sandbox', 'agents'), agents.map(folderName));
    await removeLongAbsent(join(this.dataDir, 'sandbox', 'caches'), repositories.map(folderName));
  }

  /** Undefined for a process that is not to be confined. It makes the folders that the process is given. */
  confinementOf(subject: ProcessToConfine): Confinement | undefined {
    if (!this.isOn(subject.config)) return undefined;
    const grants: Grants = typeof subject.config === 'object' ? subject.config : {};
    const home = realPathOf(homedir()) ?? homedir();
    const expanded = (paths: string[] = []) => paths.map((path) => expandHome(path, home).replace(/(?<=.)\/+$/, ''));
    const [read, write] = [expanded(grants.read), expanded(grants.write)];
    const programs = (subject.command ?? [])
      .filter((word, index) => word.startsWith('/') && (index === 0 || SCRIPT.test(word)))
      .flatMap((word) => needsOfProgram(word, home));
    const ours = existing([this.dataDir, ...this.privatePaths]);
    const common = {
      owner: `the ${['setup', 'check'].includes(subject.role) ? 'repository' : 'agent'} "${subject.name}"`,
      onRefusal: (advice: string) => subject.onRefusal(advice),
    };
    if (subject.role === 'operator') {
      const own = existing([...write, ...(subject.cwd ? [subject.cwd] : [])]).filter((path) =>
        ours.some((folder) => path !== folder && isWithin(path, folder)),
      );
      return {
        ...common,
        hidden: ours,
        readable: existing([...read, ...programs]),
        writable: own.length ? ['/', ...own] : undefined,
        protected: [],
        hosts: undefined,
        mayUseSockets: true,
        env: {},
        prelude: [],
        grantFor: () => undefined,
      };
    }

    const hidden = [...new Set([...ours, ...existing([home, tmpdir(), ...PRIVATE_FOLDERS, ...this.clones])])].filter(
      (path) => path !== '/',
    );
    const isHidden = (path: string) => hidden.some((folder) => isWithin(path, folder));
    for (const key of existing([...this.keys])) if (!isHidden(key)) hidden.push(key);
    const tools = [
      ...toolchainsOn(subject.env.PATH ?? '', home, isHidden),
      ...namedByVariables(subject.env, home),
      ...programs,
      ...ownPackage(),
      process.execPath,
    ].filter(
      // No folder is shown for a toolchain's sake if it holds something else that is hidden.
      (path) => isHidden(path) && existsSync(path) && !hidden.some((folder) => isWithin(folder, path)),
    );
    const own = this.foldersOf(subject);
    const [cwd] = existing(subject.cwd ? [subject.cwd] : []);
    const borrowed = existing([
      ...(subject.repository?.sharedFolders ?? []),
      ...(cwd && subject.isReadOnly ? [cwd] : []),
    ]);
    const { loginFile } = subject;
    const links = homeLinks(own.home, home, {
      readOnly: [...tools, ...read],
      writable: write,
      login: own.login && loginFile ? { file: join(own.login, 'auth.json'), name: loginFile } : undefined,
    });
    const writable = [...(cwd && !subject.isReadOnly ? [cwd] : []), ...Object.values(own), ...existing(write)];
    const readable = outermost([...tools, ...read.filter(existsSync), ...existing(read), ...borrowed]);
    const isMissing = (link: string) =>
      isHidden(link) && ![...readable, ...writable].some((folder) => isWithin(dirname(link), folder));

    return {
      ...common,
      hidden,
      readable,
      writable,
      protected: cwd && !subject.repository ? existing(RUN_LATER.map((name) => join(cwd, name))) : [],
      hosts: subject.hosts && [...subject.hosts, ...(grants.hosts ?? [])],
      mayUseSockets: grants.sockets ?? false,
      env: variablesFor(subject, own, [...write, ...writable], common.owner),
      // A lane's own config names the user, but the agent's `cwd` relies on the hidden home folder for that.
      prelude: [
        ...restoredLinks([...tools, ...read, ...write], isMissing),
        ...links,
        ...profilePrelude(own.home),
        ...(subject.repository ? [] : identityPrelude(own.home)),
      ],
      grantFor(named) {
        const path = isWithin(named, own.home) ? join(home, relative(own.home, named)) : named;
        const isAllowed = [...ours, ...writable].some((folder) => isWithin(path, folder));
        if (isAllowed || path === home || hidden.includes(path)) return undefined;
        const spelled = isWithin(path, home) ? `~/${relative(home, path)}` : path;
        if (isHidden(path) && !readable.some((folder) => isWithin(path, folder)))
          return existsSync(path) ? `read: [${spelled}]` : undefined;
        return `write: [${existsSync(path) ? spelled : dirname(spelled)}]`;
      },
    };
  }

  /**
   * A later process may run what an earlier one left in these folders. So a stranger's work shares none with other work,
   * and the checks share none with the agents. A lane's set-up fills the cache that its agent uses.
   */
  private foldersOf({ runId, role, name, repository, isUntrusted, loginFile, ownFolder }: ProcessToConfine) {
    const root = join(this.dataDir, 'sandbox');
    const ofRun = (purpose: string, owner = role) =>
      made(ownFolder ?? join(root, 'runs', folderName(runId), owner), purpose);
    const isShared = repository && !isUntrusted && role !== 'check';
    return {
      home:
        role !== 'agent'
          ? ofRun('home')
          : made(root, 'agents', folderName(name), isUntrusted ? 'strangers-home' : 'home'),
      tmp: ofRun('tmp'),
      cache: isShared
        ? made(this.cachesOf(repository.name), 'agent')
        : ofRun('cache', role === 'setup' ? 'agent' : role),
      ...(loginFile && { login: this.loginFolder(name) }),
    };
  }
}
