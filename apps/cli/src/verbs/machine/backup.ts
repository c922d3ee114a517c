import type { Command } from 'commander';
import { clientVerb } from '../helpers/verb.js';

interface Flags {
  withoutSecretKey?: boolean;
  json?: boolean;
}

export function backupVerbs(program: Command): void {
  clientVerb(program, 'backup <file>', "write every row of the server's database to a file").action(
    async (file: string, flags: Flags) => (await import('../../serve/backup.js')).backup(file, flags),
  );
  clientVerb(program, 'restore <file>', 'fill an empty database, embedded or Postgres, from a backup')
    .option('--without-secret-key', 'go on although the stored tokens cannot be read')
    .action(async (file: string, flags: Flags) => (await import('../../serve/backup.js')).restore(file, flags));
}
