import type { Command } from 'commander';
import type { Parallax } from '#sdk';
import { ago, counted } from '../words.js';
import { agentsTable } from './agents.js';
import { gatesTable } from './gates.js';
import { pausesTable } from './pauses.js';
import { projectsTable } from './projects.js';
import { howToAnswer, questionOf } from './run-question.js';
import { runnersTable } from './runners.js';
import { clientVerb, withSession, type Session } from './verb.js';

const MOST_LISTED = 20;

/** Their project, agent or writes are among the problems already. */
const ALERTS_NAMED_OTHERWISE = ['tracker.refused', 'effects.failing', 'agent.backed_off'];

/** An older server has no beads. */
const beadsOf = (api: Parallax) =>
  api.listBeads().catch((error: Error & { status?: number }) => {
    if (error.status === 404) return { claimed: [], stuck: [] };
    throw error;
  });

async function gather(api: Parallax) {
  const [
    { org },
    { projects },
    { routes },
    { agents },
    { runners },
    { pauses },
    { alerts },
    { gates },
    { waiting, held, parked, withoutAgent },
    asking,
    queued,
    failed,
    beads,
  ] = await Promise.all([
    api.getMe(),
    api.listProjects(),
    api.listRoutes(),
    api.listAgents(),
    api.listRunners(),
    api.listPauses(),
    api.listAlerts(),
    api.listGates({ query: { limit: MOST_LISTED } }),
    api.listQueue({ query: { limit: 1 } }),
    api.listRuns({ query: { status: 'awaiting_approval', limit: MOST_LISTED } }),
    api.listRuns({ query: { status: 'queued', limit: MOST_LISTED } }),
    api.listEffects({ query: { status: 'failed', limit: MOST_LISTED } }),
    beadsOf(api),
  ]);
  return {
    ...{
      org,
      projects,
      routeCount: routes.length,
      agents,
      runners,
      pauses,
      alerts,
      gates,
      beads,
      queue: { waiting, held, parked, withoutAgent },
    },
    awaitingApproval: asking.runs,
    queuedRuns: queued.runs.filter(({ statusReason }) => statusReason),
    failedEffects: failed.effects,
    moreFailedEffects: !!failed.nextCursor,
  };
}

type Report = Awaited<ReturnType<typeof gather>>;

const failedWrites = ({ failedEffects, moreFailedEffects }: Report) =>
  `${moreFailedEffects ? 'more than ' : ''}${counted(failedEffects.length, 'failed write')}`;

function problemsIn(report: Report): string[] {
  const { parked, withoutAgent } = report.queue;
  return [
    ...(parked ? [`${counted(parked, 'request')} parked, for a project or route that is removed or off`] : []),
    ...(withoutAgent ? [`${counted(withoutAgent, 'request')} for an agent or workflow that is missing`] : []),
    ...report.projects.filter(({ lastError }) => lastError).map(({ id }) => `project ${id} cannot be polled`),
    ...report.projects.flatMap(({ id, missingPermissions }) =>
      missingPermissions
        .filter(({ blocksRoutes }) => blocksRoutes)
        .map(({ permission }) => `project ${id} lacks "${permission}"`),
    ),
    ...report.agents.filter(({ status }) => status === 'offline').map(({ profile }) => `agent ${profile} is offline`),
    ...report.agents.filter(({ rest }) => rest).map(({ profile }) => `agent ${profile} is resting`),
    ...(report.failedEffects.length ? [failedWrites(report)] : []),
    ...report.alerts.filter(({ type }) => !ALERTS_NAMED_OTHERWISE.includes(type)).map(({ title }) => title),
  ];
}

function describe(session: Session, report: Report): string[] {
  const { out, spell } = session;
  const approvals = out.table(
    report.awaitingApproval,
    [
      ['awaiting approval', (run) => run.id],
      ['agent', (run) => run.agentProfile],
      ['title', (run) => run.title, 'clip'],
    ],
    questionOf,
  );
  const effects = out.table(
    report.failedEffects,
    [
      ['failed write of run', (effect) => effect.runId],
      ['write', (effect) => effect.description, 'clip'],
      ['failed', (effect) => ago(effect.settledAt)],
    ],
    (effect) => effect.lastError,
  );
  const alerts = out.table(
    report.alerts,
    [
      ['alert', (alert) => alert.title],
      ['raised', (alert) => ago(alert.raisedAt)],
    ],
    ({ detail, advice }) => [detail, advice].filter(Boolean).join(' '),
  );
  return [
    alerts,
    gatesTable(session, report.gates),
    projectsTable(session, report.projects),
    agentsTable(session, report.agents),
    out.table(report.beads.claimed, [
      ['claimed bead', (bead) => bead.ref],
      ['by', (bead) => bead.assignee],
      ['title', (bead) => bead.title, 'clip'],
    ]),
    out.table(report.beads.stuck, [
      ['stuck bead', (bead) => bead.ref],
      ['title', (bead) => bead.title, 'clip'],
    ]),
    pausesTable(session, report.pauses),
    runnersTable(session, report.runners),
    out.table(
      report.queuedRuns,
      [
        ['queued run', (run) => run.id],
        ['agent', (run) => run.agentProfile],
        ['title', (run) => run.title, 'clip'],
      ],
      (run) => run.statusReason,
    ),
    [approvals, report.awaitingApproval.map((run) => howToAnswer(session, run)).find(Boolean)]
      .filter(Boolean)
      .join('\n'),
    effects && `${effects}\nSend again with: ${spell(`retry ${report.failedEffects[0]?.runId} --effects`)}`,
  ];
}

async function status(session: Session, { strict }: { strict?: boolean }): Promise<void> {
  const { api, out } = session;
  const url = session.login.apiUrl;
  const { version } = await api.getHealth().catch((error: Error & { status?: number }) => {
    out.result({ healthy: false, url, error: error.message }, () => '');
    throw error.status ? new Error(`Parallax at ${url} is not healthy: ${error.message}`) : error;
  });
  const report = await gather(api);
  const problems = problemsIn(report);
  if (strict && problems.length) out.fail(problems.join('\n'));
  out.result({ healthy: true, url, version, problems, ...report }, () => [
    out.fields({
      Server: `healthy at ${url} (version ${version})`,
      Organization: report.org.name,
      Routes: report.routeCount,
      Queue: `${report.queue.waiting} waiting, ${report.queue.held} held${report.queue.parked ? `, ${report.queue.parked} parked` : ''}`,
      Problems: problems.join('; ') || 'none',
    }),
    ...describe(session, report),
  ]);
}

export function statusVerb(program: Command): void {
  clientVerb(program, 'status', 'show the health of the server, projects, agents and queue')
    .option(
      '--strict',
      'also exit 1 for an alert, a broken project, parked work, a missing, offline or resting agent or a failed write',
    )
    .action(withSession(status));
}
