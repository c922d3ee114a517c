import type { Command } from 'commander';
import { pauseVerbs } from './act/pauses.js';
import { retryManyVerb } from './act/retry-many.js';
import { runControlVerbs } from './act/run-controls.js';
import { runVerb } from './act/run.js';
import { spawnVerb } from './act/spawn.js';
import { steerVerb } from './act/steer.js';
import { agentsVerb } from './look/agents.js';
import { auditVerb } from './look/audit.js';
import { backtestVerb } from './look/backtest.js';
import { commandsVerb } from './look/commands.js';
import { eventsVerb } from './look/events.js';
import { explainVerb } from './look/explain.js';
import { filesVerb } from './look/files.js';
import { logsVerb } from './look/logs.js';
import { queueVerbs } from './look/queue.js';
import { runnersVerbs } from './look/runners.js';
import { runsVerb } from './look/runs.js';
import { searchVerb } from './look/search.js';
import { statusVerb } from './look/status.js';
import { backupVerbs } from './machine/backup.js';
import { lanesVerb } from './machine/lanes.js';
import { lifecycleVerbs } from './machine/lifecycle.js';
import { mcpVerb } from './machine/mcp.js';
import { setupVerbs } from './machine/setup.js';
import { skillsVerbs } from './machine/skills.js';
import { deliveriesVerbs } from './notifications/deliveries.js';
import { slackVerbs } from './notifications/slack.js';
import { webhooksVerbs } from './notifications/webhooks.js';
import { boardVerbs } from './plan/board.js';
import { cardVerbs } from './plan/card.js';
import { integrateVerb } from './plan/integrate.js';
import { archiveVerbs } from './set-up/archive.js';
import { budgetsVerbs } from './set-up/budgets.js';
import { configVerbs } from './set-up/config.js';
import { integrationsVerbs } from './set-up/integrations.js';
import { keysVerbs } from './set-up/keys.js';
import { orgVerbs } from './set-up/org.js';
import { projectsVerbs } from './set-up/projects.js';
import { rebuildVerb } from './set-up/rebuild.js';
import { routesVerbs } from './set-up/routes.js';
import { templatesVerb } from './set-up/templates.js';
import { dashboardVerb } from './start/dashboard.js';
import { drillVerb } from './start/drill.js';
import { serveVerbs } from './start/serve.js';
import { tuiVerb } from './start/tui.js';
import { channelVerbs } from './talk/channels.js';
import { gateVerbs } from './workflows/gates.js';
import { logVerbs } from './workflows/log-verify.js';
import { workflowVerbs } from './workflows/workflows.js';

const heading = (title: string) => (program: Command) => void program.commandsGroup(title);

/**
 * In the order of `--help`, with one folder for each heading. Every file here loads at each start, so it imports only commander, types and files as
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
  ...[heading('Workflows:'), workflowVerbs, gateVerbs, logVerbs],
  ...[heading('Notifications:'), slackVerbs, webhooksVerbs, deliveriesVerbs],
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
