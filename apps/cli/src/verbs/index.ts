import type { Command } from 'commander';
import { agentsVerb } from './agents.js';
import { archiveVerbs } from './archive.js';
import { auditVerb } from './audit.js';
import { backupVerbs } from './backup.js';
import { boardVerbs } from './board/board.js';
import { cardVerbs } from './board/card.js';
import { integrateVerb } from './board/integrate.js';
import { budgetsVerbs } from './budgets.js';
import { channelVerbs } from './channels.js';
import { commandsVerb } from './commands.js';
import { configVerbs } from './config.js';
import { backtestVerb } from './backtest.js';
import { dashboardVerb } from './dashboard.js';
import { deliveriesVerbs } from './deliveries.js';
import { drillVerb } from './drill.js';
import { eventsVerb } from './events.js';
import { explainVerb } from './explain.js';
import { filesVerb } from './files.js';
import { gateVerbs } from './gates.js';
import { integrationsVerbs } from './integrations.js';
import { keysVerbs } from './keys.js';
import { lanesVerb } from './lanes.js';
import { lifecycleVerbs } from './lifecycle.js';
import { logVerbs } from './log-verify.js';
import { logsVerb } from './logs.js';
import { mcpVerb } from './mcp.js';
import { orgVerbs } from './org.js';
import { pauseVerbs } from './pauses.js';
import { projectsVerbs } from './projects.js';
import { queueVerbs } from './queue.js';
import { rebuildVerb } from './rebuild.js';
import { retryManyVerb } from './retry-many.js';
import { routesVerbs } from './routes.js';
import { runControlVerbs } from './run-controls.js';
import { runVerb } from './run.js';
import { runnersVerbs } from './runners.js';
import { runsVerb } from './runs.js';
import { searchVerb } from './search.js';
import { serveVerbs } from './serve.js';
import { skillsVerbs } from './skills.js';
import { slackVerbs } from './slack.js';
import { setupVerbs } from './setup.js';
import { spawnVerb } from './spawn.js';
import { statusVerb } from './status.js';
import { steerVerb } from './steer.js';
import { templatesVerb } from './templates.js';
import { tuiVerb } from './tui.js';
import { webhooksVerbs } from './webhooks.js';
import { workflowVerbs } from './workflows.js';

const heading = (title: string) => (program: Command) => void program.commandsGroup(title);

/**
 * In the order of `--help`. Every file here loads at each start, so it imports only commander, types and files as
 * light as itself. The rest comes with its `Session`, or through `import()`.
 */
export const VERBS: ((program: Command) => void)[] = [
  ...[heading('Start:'), serveVerbs, dashboardVerb, tuiVerb, drillVerb],
  ...[heading('This machine:'), setupVerbs, lifecycleVerbs, backupVerbs, lanesVerb, skillsVerbs, mcpVerb],
  ...[
    heading('Look:'),
    statusVerb,
    agentsVerb,
    runnersVerbs,
    queueVerbs,
    runsVerb,
    logsVerb,
    filesVerb,
    eventsVerb,
    searchVerb,
    auditVerb,
    commandsVerb,
    explainVerb,
    backtestVerb,
  ],
  ...[heading('Act:'), runVerb, spawnVerb, runControlVerbs, steerVerb, retryManyVerb, pauseVerbs],
  ...[heading('Talk:'), channelVerbs],
  ...[heading('Plan:'), boardVerbs, cardVerbs, integrateVerb],
  ...[heading('Several steps:'), workflowVerbs, gateVerbs, logVerbs],
  ...[heading('Be told:'), slackVerbs, webhooksVerbs, deliveriesVerbs],
  ...[
    heading('Set up:'),
    projectsVerbs,
    integrationsVerbs,
    routesVerbs,
    templatesVerb,
    budgetsVerbs,
    configVerbs,
    keysVerbs,
    orgVerbs,
    rebuildVerb,
    archiveVerbs,
  ],
];
