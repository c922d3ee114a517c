import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { dataDirOf, SetupError } from '#platform/config';
import { isNodeSupported, OLDEST_NODE, versionOfNode } from '../interpreter.js';
import { commandLineFor } from '../invocation.js';
import { MODES, VERB_OF_MODE } from '../lifecycle/mode.js';
import { Launchd } from './launchd.js';
import type { ServiceManager } from './service-manager.js';
import { Systemd } from './systemd.js';

export type Service = NonNullable<ReturnType<typeof findService>>;

/** Each data folder has a service of its own. */
export function managersFor(dataDir: string): Record<ServiceManager['name'], ServiceManager> {
  const hash = createHash('sha256').update(dataDir).digest('hex').slice(0, 8);
  const label = dataDir === dataDirOf({}) ? 'parallax' : `parallax-${hash}`;
  return { systemd: new Systemd(label), launchd: new Launchd(label) };
}

/** The service is read from the manager's own file, so it is what the manager will run. */
export function findService(dataDir: string) {
  const manager = Object.values(managersFor(dataDir)).find(({ file }) => existsSync(file));
  if (!manager) return undefined;
  const { command, cwd } = manager.parse(readFileSync(manager.file, 'utf8'));
  const [node, bin, verb, , config] = command;
  const mode = MODES.find((candidate) => VERB_OF_MODE[candidate] === verb);
  if (!node || !bin || !mode) {
    throw new SetupError(
      `${manager.file} is not as "runner install" writes it. Manage it with ${manager.name}, or delete it.`,
    );
  }
  const reinstall = commandLineFor(dataDir)('runner install');
  return { manager, node, bin, cwd, launch: { mode, config }, reinstall };
}

/** Lists what would break the service's next start. A running process outlives its files, and so hides these. */
export function problemsOf({ node, bin, cwd, launch: { config } }: Service): string[] {
  const version = versionOfNode(node);
  return [
    !version && `Its interpreter, ${node}, ${existsSync(node) ? 'does not run' : 'is gone'}.`,
    version && !isNodeSupported(version) && `Its interpreter, ${node}, is Node ${version}, older than ${OLDEST_NODE}.`,
    !existsSync(bin) && `Its program, ${bin}, is gone.`,
    !existsSync(cwd) && `Its working directory, ${cwd}, is gone.`,
    config && !existsSync(config) && `Its config file, ${config}, is gone.`,
  ].filter((problem): problem is string => Boolean(problem));
}

export function assertRunnable(service: Service): void {
  const problems = problemsOf(service);
  if (problems.length)
    throw new SetupError(`The service cannot start. ${problems.join(' ')} Run: ${service.reinstall}`);
}
