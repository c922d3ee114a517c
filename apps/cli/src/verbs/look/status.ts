import type { NeedDto, NeedListDto, Parallax } from '#sdk';
import { counted } from '#wording';
import { pausesTable } from '../act/pauses.js';
import { questionsTable } from '../act/questions.js';
import { howToAnswer, questionOf } from '../helpers/run-question.js';
import type { Session, Verb } from '../helpers/verb.js';
import { projectsTable } from '../set-up/projects.js';
import { gatesTable } from '../workflows/gates.js';
import { agentsTable } from './agents.js';
import { runnersTable } from './runners.js';

const MOST_LISTED = 20;

/** These alerts are about failed writes or a resting agent, which are listed as problems already. */
const ALERTS_NAMED_OTHERWISE = ['effects.failing', 'agent.backed_off'];

const ofKind = ({ needs }: NeedListDto, kind: NeedDto['kind']) => needs.filter((need) => need.kind === kind);

const totalOf = ({ counts }: NeedListDto, kind: NeedDto['kind']) =>
  counts.find((count) => count.kind === kind)?.total ?? 0;

async function gather(api: Parallax) {
  const [
    { org },
    { projects },
    { routes },
    { agents },
    { runners },
    { pauses },
    { alerts },
    line,
    queued,
    beads,
    waiting,
  ] = await Promise.all([
    api.getMe(),
    api.listProjects(),
    api.listRoutes(),
    api.listAgents(),
    api.listRunners(),
    api.listPauses(),
    api.listAlerts(),
    api.listQueue({ query: { limit: 1 } }),
    api.listRuns({ query: { status: 'queued', limit: MOST_LISTED } }),
    api.listBeads(),
    api.listNeeds({ query: { limit: MOST_LISTED } }),
  ]);
  const { needs } = waiting;
  return {
    org,
    projects,
    routeCount: routes.length,
    agents,
    runners,
    pauses,
    alerts,
    beads,
    queue: { waiting: line.waiting, held: line.held, parked: line.parked, withoutAgent: line.withoutAgent },
    queuedRuns: queued.runs.filter(({ statusReason }) => statusReason),
    needsYou: waiting,
    gates: needs.flatMap(({ gate }) => gate ?? []),
    awaitingApproval: ofKind(waiting, 'question').flatMap(({ run }) => run ?? []),
    failedEffects: needs.flatMap(({ effect }) => effect ?? []),
    moreFailedEffects: totalOf(waiting, 'failed_write') > MOST_LISTED,
  };
}

type Report = Awaited<ReturnType<typeof gather>>;

/** What `--strict` fails for: faults, and not the decisions that a person is asked to make. */
function problemsIn({ needsYou, agents }: Report): string[] {
  const count = (kind: NeedDto['kind'], noun: string, rest = '') =>
    totalOf(needsYou, kind) ? [counted(totalOf(needsYou, kind), noun) + rest] : [];
  return [
    ...count('parked_request', 'request', ' parked, for a project or route that is removed or off'),
    ...count('missing_agent', 'request', ' for an agent or workflow that is missing'),
    ...ofKind(needsYou, 'broken_project').map(({ projectId }) => `project ${projectId} cannot be polled`),
    ...ofKind(needsYou, 'missing_permission').flatMap(({ projectId, permissions = [] }) =>
      permissions.map((permission) => `project ${projectId} lacks "${permission}"`),
    ),
    ...agents.filter(({ status }) => status === 'offline').map(({ profile }) => `agent ${profile} is offline`),
    ...agents.filter(({ rest }) => rest).map(({ profile }) => `agent ${profile} is resting`),
    ...count('failed_write', 'failed write'),
    ...needsYou.needs.flatMap(({ alert }) =>
      alert && !ALERTS_NAMED_OTHERWISE.includes(alert.type) ? alert.title : [],
    ),
  ];
}

function describe(session: Session, report: Report): string[] {
  const { out, commandLine } = session;
  const approvals = out.table(
    report.awaitingApproval,
    [
      ['awaiting approval', (run) => run.id],
      ['agent', (run) => run.agentProfile],
      ['title', (run) => run.title, 'clip'],
    ],
    (run) => questionOf(session, run),
  );
  const effects = out.table(
    report.failedEffects,
    [
      ['failed write of run', (effect) => effect.runId],
      ['write', (effect) => effect.description, 'clip'],
      ['failed', (effect) => out.ago(effect.settledAt)],
    ],
    (effect) => effect.lastError,
  );
  const alerts = out.table(
    report.alerts,
    [
      ['alert', (alert) => alert.title],
      ['raised', (alert) => out.ago(alert.raisedAt)],
    ],
    ({ detail, advice }) => [detail, advice].filter(Boolean).join(' '),
  );
  return [
    alerts,
    questionsTable(
      session,
      report.needsYou.needs.flatMap(({ question }) => question ?? []),
    ),
    gatesTable(session, report.gates),
    projectsTable(session, report.projects),
    agentsTable(session, report.agents),
    out.table(report.beads.claimed, [
      ['claimed bead', (bead) => bead.ref],
      ['by', (bead) => bead.assignee],
      ['title', (bead) => bead.title, 'clip'],
    ]),
    ...(['pull_request', 'stuck_bead', 'stuck_run', 'held_request'] as const).map((kind) =>
      out.table(
        ofKind(report.needsYou, kind),
        [
          [kind.replace('_', ' '), (need) => need.id],
          ['title', (need) => need.title, 'clip'],
        ],
        (need) => need.detail,
      ),
    ),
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
    effects && `${effects}\nSend again with: ${commandLine(`retry ${report.failedEffects[0]?.runId} --effects`)}`,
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
      'Needs you':
        report.needsYou.counts.map(({ kind, total }) => counted(total, kind.replace('_', ' '))).join(', ') || 'nothing',
    }),
    ...describe(session, report),
  ]);
}

export function statusVerb(program: Verb): void {
  program
    .apiVerb('status', 'show the health of the server, projects, agents and queue', status)
    .option(
      '--strict',
      'also exit 1 for an alert, a broken project, parked work, a missing, offline or resting agent or a failed write',
    );
}
