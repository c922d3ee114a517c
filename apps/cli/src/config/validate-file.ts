import { parseRunnerConfig } from '#apps/runner';
import { parseServerConfig } from '#domain/server-config';
import { defaultConfigPath, readSettings, SetupError, type ConfigFile } from '#platform/config';
import { formatPath, listWarnings, refusalsBySource, under, type Problem } from '#rules';
import { Output } from '../client/output.js';
import { openConfig } from './read-file.js';
import { endingProblems } from './route-endings.js';

/** Reads the file with the parsers that a start uses, and asks no server. */
function inspect(file: ConfigFile) {
  const { config, runner } = file.check({ config: parseServerConfig(file), runner: parseRunnerConfig(file) });
  const { agents, repositories } = runner;
  const { projects, routes, workflows, budgets } = config;
  const unserved = routes.flatMap((route, index) =>
    under(['routes', index], [...refusalsBySource(route, projects), ...endingProblems(route, runner)]),
  );
  if (unserved.length) file.check({ routes: { ok: false, problems: unserved } });
  const surroundings = {
    projects,
    workflows: workflows.filter(({ enabled }) => enabled).map(({ id }) => id),
    agents,
  };
  // If the file lacks their section, projects or agents are declared elsewhere and cannot be checked here.
  const isKnowable = ({ path }: Problem) =>
    (path[1] !== 'trigger' || file.has('projects')) &&
    (path[1] !== 'target' || file.has(path[2] === 'workflowId' ? 'workflows' : 'agents'));
  const declared = {
    agents: new Set(agents.map(({ profile }) => profile)),
    routes: new Set(routes.map(({ id }) => id)),
  };
  const unusedCaps = (section: 'agents' | 'routes') =>
    Object.keys((file.has(section) && budgets?.[section]) || {})
      .filter((name) => !declared[section].has(name))
      .map((name) => ({ path: ['budgets', section, name], message: `is not among this file's ${section}` }));
  const warnings = [
    ...under(['routes'], listWarnings(routes, surroundings).filter(isKnowable)),
    ...unusedCaps('agents'),
    ...unusedCaps('routes'),
  ];
  return {
    counts: {
      agents: agents.length,
      ...(repositories.length && { repositories: repositories.length }),
      projects: projects.length,
      routes: routes.length,
      ...(workflows.length && { workflows: workflows.length }),
    },
    budgets,
    warnings,
  };
}

export async function validateFile(options: { file?: string; json?: boolean }): Promise<void> {
  const out = new Output(options.json);
  const { PARALLAX_DATA_DIR } = process.env;
  try {
    const file = await openConfig(options.file ?? defaultConfigPath(readSettings({ PARALLAX_DATA_DIR })));
    const { counts, budgets, warnings } = inspect(file);
    const shown = warnings.map(({ path, message }) => ({ path: formatPath(path), message }));
    const held = Object.entries(counts).map(
      ([plural, count]) => `${count} ${count === 1 ? plural.replace(/ies$/, 'y').replace(/s$/, '') : plural}`,
    );
    out.result(
      { valid: true, ...counts, warnings: shown },
      () => `${file.path} is valid: ${held.join(', ')}${budgets ? ', and budgets' : ''}.`,
    );
    for (const warning of warnings) out.note(`Warning: ${file.describe(warning)}`);
  } catch (error) {
    if (!out.json || !(error instanceof SetupError)) throw error;
    out.result({ valid: false, problems: error.message.split('\n') }, () => '');
    out.fail();
  }
}
