import { InvalidArgumentError, Option, type Command } from 'commander';
import { serverOf } from '#descriptions';
import type { InitOptions } from '../../init/setup.js';
import type { PreflightOptions } from '../../preflight/preflight.js';
import { INIT_SOURCES, LOGIN_SOURCES, loginFlagOf, optionKeyOf, projectFlagsOf } from '../../source-flags.js';
import { addressProblem, withoutEndSlash } from '../../words.js';
import { configOption, hermesHomeOption, modeOption, repeated, templateValues, type Verb } from '../helpers/verb.js';

function address(typed: string): string {
  const problem = addressProblem(typed.trim());
  if (problem) throw new InvalidArgumentError(problem);
  return withoutEndSlash(typed.trim());
}

function notBlank(typed: string): string {
  if (!typed.trim()) throw new InvalidArgumentError('It must not be blank.');
  return typed.trim();
}

function loginOfProfile(typed: string, earlier: string[][] = []): string[][] {
  const [, profile, login] = /^([^=]+)=(.+)$/.exec(typed) ?? [];
  if (!profile || !login) throw new InvalidArgumentError('It must be PROFILE=LOGIN, such as product=product-bot.');
  return [...earlier, [profile.trim(), login.trim()]];
}

function gate(typed: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, command] = /^([^=]+)=\s*(\S.*)$/s.exec(typed) ?? [];
  if (!name || !command) throw new InvalidArgumentError("It must be NAME=COMMAND, such as test='npm test'.");
  return { ...earlier, [name.trim()]: command.trim() };
}

function addProjectFlags(init: Command): void {
  for (const source of INIT_SOURCES) {
    const {
      watching: { flag },
      api,
      tool,
    } = source;
    const flags = projectFlagsOf(source);
    const variables = api.tokenVariables(serverOf(source) ?? '').join(', ');
    init
      .option(`--${flags.sources} <${flag.value}>`, `watch ${flag.help}; repeatable`, repeated)
      .option(`--${flags.token} <token>`, `default: ${variables}${tool?.login ? `, or what ${tool.program} has` : ''}`)
      .option(`--${flags.apiUrl} <url>`, api.urlHint, address);
  }
}

export function setupVerbs(program: Verb): void {
  const loginFlags = LOGIN_SOURCES.map(loginFlagOf);
  const init = program
    .command('init')
    .description(
      'find the agents, and write or add to the config; in a clone, set up the way from issue to pull request',
    )
    .option('-y, --yes', 'ask nothing, as when there is no terminal')
    .addOption(modeOption())
    .addOption(configOption())
    .optionsGroup('A runner for a server elsewhere:')
    .option('--server <url>', "the server's address (default: PARALLAX_API_URL)", address)
    .option('--runner-key <key>', 'its runner key (default: PARALLAX_API_KEY)')
    .option('--user-key <key>', 'also save a user key, for verbs such as status and runs')
    .option('--name <name>', "the runner's name (default: the host's)")
    .optionsGroup('Agents:')
    .addOption(hermesHomeOption())
    .option('--hermes-url <url>', "the gateway, if it is not where Hermes' files say", address)
    .option('--profile <name>', 'take only this profile; repeatable (default: all that work)', repeated);
  for (const flag of loginFlags)
    init.option(`--${flag} <profile=login>`, 'the account that a profile acts as; repeatable', loginOfProfile);
  init
    .addOption(
      new Option('--no-hermes', 'leave Hermes alone').conflicts([
        'hermesHome',
        'hermesUrl',
        'profile',
        ...loginFlags.map(optionKeyOf),
      ]),
    )
    .option(
      '--cli <name>',
      'add a coding CLI: claude, codex or opencode; repeatable',
      (name, earlier: string[] | false | undefined) => repeated(name, earlier || []),
    )
    .option('--no-cli', 'add none (default: all that are installed, if there is no other agent)')
    .option('--use-api-key', "let them use this shell's API keys, which are billed for each call")
    .option('--codex-network', "let Codex's commands use the network")
    .option('--checkout <folder>', 'a clone for the coding agents to work on (default: the one that you are in)')
    .option('--setup <command>', 'what installs its dependencies (default: found from its files)', notBlank)
    .option('--gate <name=command>', 'a command that their work must pass; repeatable (default: its tests)', gate)
    .option('--no-lanes', 'do not try those commands')
    .optionsGroup('Projects:');
  addProjectFlags(init);
  init
    .optionsGroup('A route:')
    .option('--label <name>', 'the label that hands an issue of the clone to an agent (default: agent)', notBlank)
    .addOption(
      new Option('--merge <when>', 'when Parallax merges a pull request (default: approved)').choices([
        'never',
        'approved',
        'green',
      ]),
    )
    .addOption(
      new Option('--no-route', 'add neither a project nor a route for the clone').conflicts([
        'label',
        'merge',
        'template',
      ]),
    )
    .addOption(new Option('--template <id>', 'add a route from this template instead').conflicts(['label', 'merge']))
    .option('--set <name=value>', 'fill one of its placeholders; repeatable', templateValues)
    .action(async (options: InitOptions) => (await import('../../init/init.js')).init(options));
  program
    .command('sign-in')
    .description('give a coding agent a login of its own, since its sandbox hides yours')
    .argument('<agent>', 'its profile')
    .argument('[flags...]', "after --, flags for the CLI's own login, such as --device-auth")
    .addOption(configOption())
    .action(async (agent: string, flags: string[], options: { config?: string }) =>
      (await import('../../sign-in/verb.js')).signInVerb(agent, flags, options),
    );
  program
    .jsonVerb(
      'preflight',
      'check Node, the server, the sandbox, keys, agents, lanes, tokens and routes, and name each fix',
    )
    .addOption(modeOption())
    .addOption(configOption())
    .addOption(hermesHomeOption())
    .option('--smoke', 'also give each coding agent a trivial run, which calls its model')
    .option('--no-lanes', 'do not make a lane of each repository and run its setup and gates')
    .option('--strict', 'also exit 1 for a warning')
    .action(async (options: PreflightOptions) => (await import('../../preflight/preflight.js')).preflight(options));
}
