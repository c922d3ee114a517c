import { pauseVerbs } from './act/pauses.js';
import { questionsVerbs } from './act/questions.js';
import { retryManyVerb } from './act/retry-many.js';
import { runControlVerbs } from './act/run-controls.js';
import { runVerb } from './act/run.js';
import { spawnVerb } from './act/spawn.js';
import { steerVerb } from './act/steer.js';
import type { Verb } from './helpers/verb.js';
import { agentsVerb } from './look/agents.js';
import { auditVerbs } from './look/audit.js';
import { backtestVerb } from './look/backtest.js';
import { eventsVerb } from './look/events.js';
import { explainVerb } from './look/explain.js';
import { filesVerb } from './look/files.js';
import { logsVerb } from './look/logs.js';
import { prsVerbs } from './look/prs.js';
import { queueVerbs } from './look/queue.js';
import { reportVerb } from './look/report.js';
import { runnersVerbs } from './look/runners.js';
import { runsVerb } from './look/runs.js';
import { searchVerb } from './look/search.js';
import { statusVerb } from './look/status.js';
import { lifecycleVerbs } from './machine/lifecycle.js';
import { setupVerbs } from './machine/setup.js';
import { toolVerbs } from './machine/tools.js';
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
import { peopleVerbs } from './set-up/people.js';
import { projectsVerbs } from './set-up/projects.js';
import { routesVerbs } from './set-up/routes.js';
import { sessionVerbs } from './set-up/sessions.js';
import { templatesVerb } from './set-up/templates.js';
import { dashboardVerb } from './start/dashboard.js';
import { drillVerb } from './start/drill.js';
import { serveVerbs } from './start/serve.js';
import { tuiVerb } from './start/tui.js';
import { channelVerbs } from './talk/channels.js';
import { gateVerbs } from './workflows/gates.js';
import { logVerbs } from './workflows/log-verify.js';
import { workflowVerbs } from './workflows/workflows.js';

/**
 * The verbs under each heading of `--help`, in its order. Each heading has a folder. These files load at every start, so
 * they import only commander, types and other light files. The rest comes with the `Session`, or through `import()`.
 */
export const VERBS: Record<string, ((program: Verb) => void)[]> = {
  'Start:': [serveVerbs, dashboardVerb, tuiVerb, drillVerb],
  'This machine:': [setupVerbs, lifecycleVerbs, toolVerbs],
  'Look:': [
    statusVerb,
    reportVerb,
    agentsVerb,
    runnersVerbs,
    queueVerbs,
    runsVerb,
    prsVerbs,
    logsVerb,
    filesVerb,
    eventsVerb,
    searchVerb,
    auditVerbs,
    explainVerb,
    backtestVerb,
  ],
  'Act:': [runVerb, spawnVerb, runControlVerbs, questionsVerbs, steerVerb, retryManyVerb, pauseVerbs],
  'Talk:': [channelVerbs],
  'Plan:': [boardVerbs, cardVerbs, integrateVerb],
  'Workflows:': [workflowVerbs, gateVerbs, logVerbs],
  'Notifications:': [slackVerbs, webhooksVerbs, deliveriesVerbs],
  'Set up:': [
    projectsVerbs,
    integrationsVerbs,
    routesVerbs,
    templatesVerb,
    budgetsVerbs,
    configVerbs,
    peopleVerbs,
    sessionVerbs,
    keysVerbs,
    orgVerbs,
    archiveVerbs,
  ],
};
