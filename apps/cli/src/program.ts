import { auditThisCall } from './audit/audit-file.js';
import { noteCommand } from './audit/live-view.js';
import { addVerbs, newProgram } from './root-command.js';

// The demo promises to touch none of the person's data.
const isDemo = process.argv[2] === 'up' && process.argv.includes('--demo');
const auditing = isDemo ? Promise.resolve() : auditThisCall();

const program = addVerbs(newProgram().hook('preAction', (_program, command) => noteCommand(command)));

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
