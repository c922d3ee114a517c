import { createRequire } from 'node:module';
import { auditThisCall } from './audit/audit-file.js';
import { noteCommand } from './audit/live-view.js';
import { GuardedCommand } from './in-run/guarded-command.js';
import { VERBS } from './verbs/index.js';

// Not from #config: whatever is imported here is paid for by `--help`.
const { version } = createRequire(import.meta.url)('parallax/package.json') as { version: string };

// The demo promises to touch none of the person's data.
const isDemo = process.argv[2] === 'up' && process.argv.includes('--demo');
const auditing = isDemo ? Promise.resolve() : auditThisCall();

const program = new GuardedCommand('parallax')
  .description('Decides which AI agent runs, when, and with what context, and sees the result home.')
  .version(version)
  .enablePositionalOptions()
  .hook('preAction', (_program, command) => noteCommand(command));
for (const register of VERBS) register(program);

// A reader that has seen enough, as `head` has, is no error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    if (stream === process.stdout) console.error(`Cannot write the output: ${error.message}`);
    process.exit(1);
  });
}

void auditing
  .then(() => program.parseAsync())
  .catch(async (error: unknown) => {
    const { describeFailure } = await import('./failure.js');
    process.stderr.write(`${describeFailure(error)}\n`, () => process.exit(1));
  });
