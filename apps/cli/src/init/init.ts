import {
  defaultConfigPath,
  forgetRunnerLogin,
  readEnvironment,
  readRunnerLogin,
  readSettings,
  SetupError,
} from '#platform/config';
import { messageOf, shellWord, type Route } from '#rules';
import { rememberNode } from '../interpreter.js';
import { commandLineFor } from '../invocation.js';
import { readSections } from '../lifecycle/launch.js';
import { defaultMode, type Mode } from '../lifecycle/mode.js';
import { runningProcesses } from '../lifecycle/process-records.js';
import { currentLaunch, launchFrom } from '../lifecycle/start.js';
import { listSteps } from '../serve/announce.js';
import { isolationFor } from '../serve/isolation.js';
import { flagIn, INIT_SOURCES, LOGIN_SOURCES, loginFlagOf, projectFlagsOf } from '../source-flags.js';
import { currentClone } from './clone.js';
import { addCodingAgents } from './coding-agents.js';
import { ConfigDraft } from './config-draft.js';
import { openDialogue, type Dialogue } from './dialogue.js';
import { addHermesAgents } from './hermes-agents.js';
import { prepareConfinement } from './sandbox.js';
import { prepareServerLogin } from './server-login.js';
import type { Checkout, InitOptions, Setup } from './setup.js';

const MODE_CHOICES = [
  { value: 'all-in-one', label: 'Everything', hint: 'the server, and the agents beside it' },
  { value: 'runner', label: 'Agents only', hint: 'a runner for a server elsewhere' },
  { value: 'server', label: 'The server only', hint: 'runners elsewhere bring the agents' },
];

/** The flags that only some modes can use, with the error for the other modes. */
const FLAGS: [modes: Mode[], options: string[], otherwise: string][] = [
  [['runner'], ['server', 'runnerKey', 'userKey'], 'is for a runner. Give --mode runner.'],
  [
    ['runner', 'all-in-one'],
    [
      'hermesHome',
      'hermesUrl',
      'profile',
      ...LOGIN_SOURCES.map(loginFlagOf),
      'cli',
      'useApiKey',
      'codexNetwork',
      'checkout',
      'setup',
      'gate',
      'name',
    ],
    'is for the machine with the agents.',
  ],
  [
    ['server', 'all-in-one'],
    [...INIT_SOURCES.flatMap((source) => Object.values(projectFlagsOf(source))), 'template'],
    'is for the server, since a runner holds no projects, routes or tracker tokens. Run "init --mode server" there.',
  ],
  [
    ['all-in-one'],
    ['label', 'merge'],
    'needs the agents and the server on one machine. Elsewhere, give --template ticket-to-merge.',
  ],
];

async function chooseMode(options: InitOptions, usual: Mode, dialogue: Dialogue): Promise<Mode> {
  const implied = options.mode ?? (options.server || options.runnerKey ? 'runner' : undefined);
  const mode = implied ?? ((await dialogue.choose('What should this machine run?', MODE_CHOICES, usual)) as Mode);
  for (const [modes, names, otherwise] of FLAGS) {
    const misplaced = modes.includes(mode) ? undefined : names.find((name) => flagIn(options, name));
    if (misplaced) throw new SetupError(`--${misplaced.replace(/[A-Z]/g, '-$&').toLowerCase()} ${otherwise}`);
  }
  return mode;
}

function nextSteps({ mode, options, settings, draft }: Setup, needsRestart: boolean): string {
  const commandLine = commandLineFor(settings.dataDir);
  const flags = `${mode === defaultMode(settings) ? '' : ` --mode ${mode}`}${options.config ? ` --config ${shellWord(draft.path)}` : ''}`;
  const check: [string, string] = ['Check everything:', commandLine(`preflight${flags}`)];
  const present = currentLaunch(settings.dataDir);
  if (present && (present.mode !== mode || (present.config ?? defaultConfigPath(settings)) !== draft.path)) {
    return listSteps([
      [
        'Put it in place of what runs now:',
        `${commandLine('stop')} && ${commandLine(`runner install --mode ${mode} --config ${shellWord(draft.path)}`)}`,
      ],
    ]);
  }
  return listSteps(
    runningProcesses(settings.dataDir).length
      ? [['Put it in force:', commandLine(needsRestart ? 'restart' : 'reload')], check]
      : [
          ['Start it, and keep it running across reboots:', commandLine(`runner install${flags}`)],
          ['Or start it just for now:', commandLine(`start${flags}`)],
          check,
        ],
  );
}

/** Adds the projects, and a route: the one from an issue to a pull request if a checkout has a project, or else a template's. */
async function addServerSections(
  setup: Setup,
  found: Checkout | undefined,
): Promise<{ route?: Route; label?: string }> {
  const { options, dialogue } = setup;
  const checkout = options.route === false ? undefined : found;
  const projectId = await (await import('./projects.js')).addProjects(setup, checkout);
  if (checkout && projectId && !options.template) {
    const route = await (await import('./issue-route.js')).addIssueRoute(setup, checkout, projectId);
    if (route) return { route, label: route.match.labelsAdded?.any?.[0] };
  } else if (options.route !== false && !options.label && !options.merge) {
    const route = await (await import('./first-route.js')).addRoute(setup, checkout);
    if (checkout && !projectId && !route)
      dialogue.warn(
        `No route opens pull requests for ${checkout.name} yet. Mend what is said above, and run this again.`,
      );
    return { route };
  }
  if (options.label ?? options.merge)
    dialogue.refuse(`--${options.label ? 'label' : 'merge'} needs a coding agent, and a clone that a project watches.`);
  return {};
}

export async function init(options: InitOptions): Promise<void> {
  const settings = readSettings(readEnvironment());
  const { dataDir } = settings;
  if (options.set && !options.template) throw new SetupError('--set fills in a template. Give --template too.');
  const launch = launchFrom(settings, options, currentLaunch(dataDir));
  const draft = new ConfigDraft(launch.config ?? defaultConfigPath(settings), dataDir);
  const dialogue = openDialogue(
    options.yes ?? false,
    'Parallax set-up. The config is saved once these questions are answered.',
  );
  const mode = await chooseMode(options, launch.mode, dialogue);
  const isolation = isolationFor(settings, draft.path);
  const setup: Setup = {
    mode,
    options,
    settings,
    dialogue,
    draft,
    isolation,
    leftOut: new Set(),
    clone: currentClone(options),
    hadAgents: draft.entries('agents').length > 0,
  };

  const saveLogin = mode === 'runner' ? await prepareServerLogin(setup) : undefined;
  const { runnerName } = readSettings({ PARALLAX_RUNNER_NAME: options.name });
  const isRenamed = runnerName !== undefined && runnerName !== settings.runnerName;
  if (isRenamed) draft.setVariable('PARALLAX_RUNNER_NAME', runnerName);
  if (mode !== 'server') await addHermesAgents(setup);
  const checkout = mode === 'server' ? undefined : await addCodingAgents(setup);
  const { route, label } = mode === 'runner' ? {} : await addServerSections(setup, checkout);
  const sections = await readSections(draft.file, mode).catch((error: unknown) =>
    dialogue.warn(`Mend this before starting:\n${messageOf(error)}`),
  );

  const isConfigChanged = draft.save();
  const stopsBeingRunner = mode === 'all-in-one' && readRunnerLogin(dataDir) !== undefined;
  if (stopsBeingRunner) forgetRunnerLogin(dataDir);
  const needsRestart = (saveLogin?.() ?? false) || stopsBeingRunner || isRenamed;
  rememberNode();
  const hasSignedIn = await prepareConfinement(setup, sections ?? {});
  const isReady = !checkout || !sections || (await (await import('./try-out.js')).tryOut(setup, checkout, route));
  const outcome =
    isConfigChanged || needsRestart || hasSignedIn
      ? `Saved ${draft.path}. Its secrets are in ${dataDir}, in files that only you can read.`
      : `${draft.path} needed no change.`;
  const caveat = isReady ? '' : '\nRuns will fail until what the warnings above say is mended.';
  const last = label ? `\nThen add the label "${label}" to an issue.` : '';
  dialogue.end(`${outcome}${caveat}\n\nNext:\n${nextSteps(setup, needsRestart)}${last}`);
}
