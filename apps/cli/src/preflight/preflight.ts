import { messageOf } from '#rules';
import { counted } from '#wording';
import { Output } from '../client/output.js';
import type { LaunchOptions } from '../lifecycle/start.js';
import { indented } from '../words.js';
import { checkAccounts, checkAgents, checkWorkingFolders } from './agent-checks.js';
import { checkBeads } from './beads-checks.js';
import { failed, type Check, type Finding } from './check.js';
import { checkWorkflowLanes } from './lane-term-checks.js';
import { checkNode, inspectMachine } from './machine.js';
import { checkProjects } from './project-checks.js';
import { checkRepositories } from './repository-checks.js';
import { checkModelOverrides, checkRoutes } from './route-checks.js';
import { checkSandbox } from './sandbox-checks.js';
import { checkServer } from './server-check.js';
import { checkSmokeRuns } from './smoke.js';

export interface PreflightOptions extends LaunchOptions {
  hermesHome?: string;
  smoke?: boolean;
  /** False for `--no-lanes`. */
  lanes?: boolean;
  strict?: boolean;
  json?: boolean;
}

const MARKS = { ok: 'ok  ', skipped: 'skip', warning: 'WARN', failed: 'FAIL' };

async function gather(options: PreflightOptions, out: Output): Promise<Finding[]> {
  const { machine, findings: config } = await inspectMachine(options);
  const { findings: server, api } = await checkServer(machine);
  /** One check that breaks must not hide what the others found. */
  const run = async (subject: string, check: Check) => {
    try {
      return await check(machine, api);
    } catch (error) {
      return [failed(subject, `The check could not be made: ${messageOf(error)}`, 'Mend that, and run this again.')];
    }
  };
  const [node, ...rest] = await Promise.all([
    run('service', checkNode),
    run('sandbox', checkSandbox),
    run('agents', checkAgents),
    ...(options.smoke ? [run('smoke runs', checkSmokeRuns)] : []),
    run('accounts', checkAccounts),
    run('working directory', checkWorkingFolders),
    run('repositories', () =>
      checkRepositories(machine, options.lanes === false ? undefined : (text) => out.note(text)),
    ),
    run('beads', checkBeads),
    run('projects', checkProjects),
    run('routes', checkRoutes),
    run('workflows', checkWorkflowLanes),
    run('models', checkModelOverrides),
  ]);
  return [...node, ...config, ...server, ...rest.flat()];
}

function describe({ status, subject, detail, fix }: Finding): string {
  return `${MARKS[status]}  ${subject}: ${detail}${fix ? `\n${indented(`Fix: ${fix}`, '      ')}` : ''}`;
}

export async function preflight(options: PreflightOptions): Promise<void> {
  const out = new Output(options.json);
  const checks = await gather(options, out).catch((error: unknown) => [
    failed('settings', messageOf(error), 'Correct that, in the environment or in the data folder, and run this again.'),
  ]);
  const countOf = (status: Finding['status']) => checks.filter((check) => check.status === status).length;
  const [failures, warnings] = [countOf('failed'), countOf('warning')];
  const ok = !failures && !(options.strict && warnings);
  out.result({ ok, checks }, () => [
    checks.map(describe).join('\n'),
    `${countOf('ok')} passed, ${failures} failed, ${counted(warnings, 'warning')}.`,
  ]);
  if (!ok) out.fail();
}
