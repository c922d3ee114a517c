import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createExecutor } from '#runner/executors';
import { Lanes } from '#runner/lanes';
import { eventually } from './eventually.js';
import { writeFiles } from './files.js';
import { GitRepository } from './git-repository.js';
import { MemoryRun } from './memory-run.js';

/** Shell for an agent: writes the line to the file, and commits. */
export const commit = (file, line) => `echo '${line}' > ${file} && git add -A && git commit -qm 'Write ${file}'`;

/** Shell that waits for `workshop.signal(name)`. */
export const until = (name) => `while [ ! -e "$NOTES/${name}" ]; do sleep 0.05; done`;

export const failedChecks = ({ evidence }) => evidence.checks.flatMap(({ name, passed }) => (passed ? [] : name));

export const reasonOf = (run, pattern) => eventually(() => expect(run.progress?.reason).toMatch(pattern));

/** A runner's lanes on a real repository, without a server. Each run's agent is a shell script. */
class Workshop {
  warnings = [];
  runs = [];

  constructor(fields, files) {
    this.repo = new GitRepository(files);
    this.dataDir = join(this.repo.folder, 'data');
    // Scripts know it as `$NOTES`. The last prompt is its file `prompt`.
    this.notes = join(this.repo.folder, 'notes');
    for (const folder of [this.dataDir, this.notes]) mkdirSync(folder);
    this.configs = [this.repo.config({ env: { NOTES: this.notes }, ...fields })];
    this.restart();
  }

  restart() {
    this.lanes = new Lanes(this.dataDir, { info() {}, warn: (text) => this.warnings.push(text) });
    this.lanes.configure(this.configs);
  }

  agentFor(script, fields = {}) {
    return {
      profile: 'coder',
      executor: 'command',
      repositories: ['shop'],
      cwd: this.notes,
      command: ['sh', '-c', `cat > "$NOTES/prompt"\n${script}`],
      // A home without a git identity.
      env: { NOTES: this.notes, HOME: this.notes, XDG_CONFIG_HOME: this.notes },
      ...fields,
    };
  }

  start(script, order = {}, agent = {}, run = new MemoryRun({ lane: order && { key: 'a', ...order } })) {
    const config = this.agentFor(script, agent);
    this.runs.push(run);
    return Object.assign(run, { outcome: this.lanes.execute(run, config, createExecutor(config)) });
  }

  work(script, order, agent) {
    return this.start(script, order, agent).outcome;
  }

  /** Works in the lane `key`, and returns its result as an order names one. */
  async resultOf(key, script, order = {}) {
    const { branch, base, commit } = (await this.work(script, { key, ...order })).evidence.lane;
    return { ref: `board#${key}`, branch, base, commit };
  }

  /** What a script wrote to `$NOTES/name`, if it did. */
  note(name) {
    return existsSync(join(this.notes, name)) ? readFileSync(join(this.notes, name), 'utf8').trim() : undefined;
  }

  noted(name) {
    return eventually(() => (expect(this.note(name)).toBeTruthy(), this.note(name)));
  }

  signal(name) {
    writeFiles(this.notes, { [name]: '' });
  }

  cleanUp() {
    return this.lanes.cleanUp(new AbortController().signal);
  }

  folderOf(key) {
    return join(this.dataDir, 'lanes', 'shop', key);
  }

  async close() {
    for (const run of this.runs) run.stop();
    await Promise.allSettled(this.runs.map(({ outcome }) => outcome));
    this.repo.remove();
  }
}

/** Returns the function that opens one, with these fields in its repository's config. */
export function useWorkshop() {
  const opened = [];
  afterEach(() => Promise.all(opened.splice(0).map((workshop) => workshop.close())));
  return (fields = {}, files = undefined) => opened[opened.push(new Workshop(fields, files)) - 1];
}
