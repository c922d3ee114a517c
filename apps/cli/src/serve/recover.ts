import { mintAdminKeyOffline } from '#apps/server';
import { createLogger, localUrlOf, readEnvironment, readLogin, readSettings, saveLogin } from '#platform/config';
import { Output } from '../client/output.js';
import { assertDatabaseIsFree } from './offline.js';

function savedUrl(dataDir: string): string | undefined {
  try {
    return readLogin(dataDir)?.apiUrl;
  } catch {
    // A damaged login is one of the things that this verb repairs.
    return undefined;
  }
}

export async function recover({ org, json }: { org?: string; json?: boolean }): Promise<void> {
  const settings = readSettings(readEnvironment());
  const { dataDir } = settings;
  assertDatabaseIsFree(settings, 'Stop Parallax, recover, and start it again.');
  const minted = await mintAdminKeyOffline(settings, createLogger({ level: 'silent' }), org);
  const { id, name, isOperator } = minted.org;
  if (isOperator) saveLogin(dataDir, { apiUrl: savedUrl(dataDir) ?? localUrlOf(settings), apiKey: minted.key });

  const out = new Output(json);
  out.note(`A new admin key for ${name} (${id})${isOperator ? `, saved as the login in ${dataDir}` : ''}:`);
  const answer = { org: { id, name, isOperator }, id: minted.id, key: minted.key, savedAsLogin: isOperator };
  out.result(answer, () => minted.key);
}
