import { messageOf } from '#rules';
import type { BeadsStoreConfig } from '#runner/core';
import { failed, passed, warning, type Check, type Finding } from './check.js';

const INSTALL_DOLT = 'Install dolt (https://docs.dolthub.com/introduction/installation) on the PATH of the runner.';

async function checkStore(store: BeadsStoreConfig): Promise<Finding> {
  const subject = `beads store ${store.name}`;
  const { inspectStore } = await import('#runner/core');
  try {
    await inspectStore(store);
    return passed(subject, store.path);
  } catch (error) {
    if (messageOf(error).includes('dolt is not installed'))
      return failed(subject, 'Its bd keeps beads in Dolt, and finds no dolt program.', INSTALL_DOLT, 'no_dolt');
    const fix = `Correct its path or command in the config file, or make "bd ready" work in ${store.path}.`;
    return failed(subject, messageOf(error), fix, 'unusable');
  }
}

export const checkBeads: Check = async ({ mode, beads = [] }) => {
  if (mode === 'server') return [];
  const findings: Finding[] = [];
  // The stores are checked one at a time, since two names can share a folder.
  for (const store of beads) findings.push(await checkStore(store));
  const { doesBdLackDolt } = await import('#runner/core');
  if (await doesBdLackDolt())
    findings.push(warning('bd', 'It needs dolt, which is missing, so spawn makes cards and not beads.', INSTALL_DOLT));
  return findings;
};
