// This file has to run on Node 12.20, so it uses no `?.`, no `??` and no package.
import { spawn, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { constants, homedir } from 'node:os';
import { join } from 'node:path';

const { engines } = createRequire(import.meta.url)('parallax/package.json') as { engines: { node: string } };

export const OLDEST_NODE = engines.node.replace('>=', '');

export const isNodeSupported = (version: string) => version.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0;

/** Returns undefined if no Node runs from that path. */
export function versionOfNode(path: string): string | undefined {
  const { stdout } = spawnSync(path, ['--version'], { encoding: 'utf8', timeout: 10_000 });
  return (/^v(\d+\.\d+\.\d+)/.exec(stdout) || [])[1];
}

/** Homebrew deletes a version's folder on upgrade, and keeps a link that follows. */
export const stablePathOf = (node: string) => node.replace(/\/Cellar\/(node(?:@\d+)?)\/[^/]+\//, '/opt/$1/');

export function dataFolder(): string {
  const dataDir = (process.env.PARALLAX_DATA_DIR || '').trim() || '~/.parallax';
  return dataDir.replace(/^~(?=$|\/)/, homedir);
}

const nodePathFile = () => join(dataFolder(), 'node-path');

function rememberedNode(): string | undefined {
  try {
    return readFileSync(nodePathFile(), 'utf8').trim() || undefined;
  } catch {
    return undefined;
  }
}

/** Saves this Node's path. It does not create the data folder, so code that creates the folder calls this again. */
export function rememberNode(): void {
  const node = stablePathOf(process.execPath);
  try {
    if (rememberedNode() !== node) writeFileSync(nodePathFile(), `${node}\n`, { mode: 0o600 });
  } catch {
    // A missing or read-only folder is no reason to fail the verb.
  }
}

/** Runs this command again under the remembered Node, passes signals on to it, and exits as it does. */
export function runUnderRememberedNode(): void {
  const node = rememberedNode();
  if (!node || !isNodeSupported(versionOfNode(node) || '0')) {
    const present = process.versions.node;
    console.error(
      `Parallax cannot run on Node ${present}: install Node ${OLDEST_NODE} or later from https://nodejs.org.`,
    );
    process.exitCode = 1;
    return;
  }
  const child = spawn(node, process.argv.slice(1), { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGUSR2'] as const)
    process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
}
