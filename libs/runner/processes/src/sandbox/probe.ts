import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import which from 'which';
import { clipToLine, messageOf } from '#rules';
import type { Confinement } from './confinement.js';
import { wrap } from './wrap.js';

const TIMEOUT_MS = 60_000;

/** By program, the package that has it on every distribution. */
const PACKAGES = { bwrap: 'bubblewrap', socat: 'socat' };

const INSTALLERS = [
  ['apt-get', 'install', '-y'],
  ['dnf', 'install', '-y'],
  ['pacman', '-S', '--noconfirm'],
  ['zypper', 'install', '-y'],
  ['apk', 'add'],
];

const APPARMOR_RULE = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

export interface SandboxProblem {
  code: 'unsupported' | 'packages' | 'apparmor' | 'container' | 'namespaces';
  problem: string;
  /** One line, with the command that mends it. */
  fix: string;
  /** For `packages`: the command that installs them. */
  install?: string[];
}

/** What is known of the machine when a confined command has failed on it. */
export interface Symptoms {
  said: string;
  isRestrictedByAppArmor: boolean;
  isInContainer: boolean;
}

const OPT_OUT = 'Or set isolation: none on the agent or repository.';

export function explainFailure({ said, isRestrictedByAppArmor, isInContainer }: Symptoms): SandboxProblem {
  const problem = `The sandbox cannot start: ${clipToLine(said.trim(), 150)}`;
  if (isInContainer) {
    const options = ['seccomp', 'apparmor', 'systempaths'].map((name) => `--security-opt ${name}=unconfined`).join(' ');
    return { code: 'container', problem, fix: `Start the container with: docker run ${options}` };
  }
  const [code, setting] = isRestrictedByAppArmor
    ? (['apparmor', 'kernel.apparmor_restrict_unprivileged_userns=0'] as const)
    : (['namespaces', 'user.max_user_namespaces=15000'] as const);
  return {
    code,
    problem,
    fix: `Run: echo ${setting} | sudo tee /etc/sysctl.d/60-parallax.conf && sudo sysctl --system`,
  };
}

function missingPackages(): SandboxProblem | undefined {
  const missing = Object.entries(PACKAGES).flatMap(([program, name]) =>
    which.sync(program, { nothrow: true }) ? [] : name,
  );
  if (!missing.length) return undefined;
  const installer = INSTALLERS.find(([program]) => which.sync(program!, { nothrow: true })) ?? INSTALLERS[0]!;
  const install = [...(process.getuid?.() === 0 ? [] : ['sudo']), ...installer, ...missing];
  return {
    code: 'packages',
    problem: `The sandbox needs ${missing.join(' and ')}.`,
    fix: `Run: ${install.join(' ')}`,
    install,
  };
}

/** The probe uses its own network and the filter on sockets, since each can fail where the rest works. */
const STRICTEST: Confinement = {
  hidden: [],
  readable: [],
  writable: [],
  protected: [],
  hosts: [],
  mayUseSockets: false,
  env: {},
  prelude: [],
  owner: '',
  grantFor: () => undefined,
  onRefusal: () => undefined,
};

async function trySandbox(): Promise<SandboxProblem | undefined> {
  const { platform, arch } = process;
  // The filter on sockets comes only for these processors, and the library goes on without it.
  if (platform !== 'darwin' && !(platform === 'linux' && ['x64', 'arm64'].includes(arch)))
    return {
      code: 'unsupported',
      problem: `There is no sandbox for ${platform} on ${arch}.`,
      fix: OPT_OUT.replace('Or set', 'Set'),
    };
  const missing = platform === 'linux' && missingPackages();
  if (missing) return missing;
  try {
    const wrapped = await wrap(['/bin/sh', '-c', ':'], STRICTEST);
    const [program = '', ...args] = wrapped.command;
    await promisify(execFile)(program, args, {
      env: { PATH: process.env.PATH },
      cwd: '/',
      timeout: TIMEOUT_MS,
    }).finally(() => wrapped.release());
    return undefined;
  } catch (error) {
    const said = (error as { stderr?: string }).stderr || messageOf(error);
    if (platform === 'darwin')
      return {
        code: 'unsupported',
        problem: `The sandbox cannot start: ${clipToLine(said, 150)}`,
        fix: `Start the runner outside any other sandbox. ${OPT_OUT}`,
      };
    return explainFailure({
      said,
      isRestrictedByAppArmor: existsSync(APPARMOR_RULE) && readFileSync(APPARMOR_RULE, 'utf8').trim() === '1',
      isInContainer: ['/.dockerenv', '/run/.containerenv'].some(existsSync),
    });
  }
}

let trial: Promise<SandboxProblem | undefined> | undefined;

/** Why no process can be confined on this machine, found by confining one. Only success is remembered. */
export function sandboxProblem(): Promise<SandboxProblem | undefined> {
  return (trial ??= trySandbox().then((problem) => {
    if (problem) trial = undefined;
    return problem;
  }));
}
