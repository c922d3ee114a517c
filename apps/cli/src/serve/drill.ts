import { randomBytes } from 'node:crypto';
import { drill, type DrillReport, type Progress } from '#apps/drill';
import { hasGitForLanes } from '#simulators';
import { counted } from '#wording';
import { Output } from '../client/output.js';
import { secretIn } from '../verbs/helpers/verb.js';
import type { DrillFlags } from '../verbs/start/drill.js';

const BAR_WIDTH = 20;
const TRIGGERS_PER_PULL_REQUEST = 50;

/** One line that is redrawn on a terminal, and a new line now and then in a log. */
function progressDisplay({ triggers, kills }: DrillFlags, pullRequests: number) {
  const { isTTY } = process.stderr;
  let shownAt = 0;
  return {
    show: (progress: Progress) => {
      if (performance.now() - shownAt < (isTTY ? 200 : 15_000)) return;
      shownAt = performance.now();
      const bar = '█'.repeat(Math.floor((BAR_WIDTH * progress.finished) / triggers)).padEnd(BAR_WIDTH, '░');
      const merged = pullRequests ? `${progress.merged}/${pullRequests} merged, ` : '';
      const line = `${bar} ${progress.finished}/${triggers} done, ${progress.triggered - progress.finished} open, ${merged}${progress.kills}/${kills} kills, ${progress.faults} faults`;
      process.stderr.write(isTTY ? `\r\x1b[2K${line.slice(0, process.stderr.columns - 1)}` : `${line}\n`);
    },
    clear: () => isTTY && process.stderr.write('\r\x1b[2K'),
  };
}

function describe(out: Output, report: DrillReport) {
  const { seed, size, server, triggers, seconds, kills, faults, webhooks, findings, passed, folder } = report;
  const merges = report.pullRequests ? ` and ${counted(report.pullRequests, 'pull request')}` : '';
  const happenings = [
    ...Object.entries(kills).map(([name, count]) => [`${name} is killed`, count] as const),
    ...Object.entries(faults),
    ...Object.entries(webhooks).map(([fate, count]) => [`a webhook is ${fate}`, count] as const),
  ];
  return [
    out.table(happenings, [
      ['what happened', ([name]) => name],
      ['times', ([, count]) => String(count)],
    ]),
    out.table(
      findings,
      [
        ['audit', ({ name }) => name],
        ['count', ({ count }) => String(count)],
      ],
      ({ examples }) => examples.join(', '),
    ),
    server && !webhooks.sent && 'No webhook reached the drill, so only polling was tried.',
    `${passed ? 'Passed' : 'FAILED'}: ${triggers} triggers${merges} in ${seconds} s, size ${size}, seed ${seed}.`,
    folder && `The logs and data folders are in ${folder}.`,
  ];
}

function realServerIn({ provider, apiUrl, tokenEnv }: DrillFlags) {
  if ([provider, apiUrl, tokenEnv].every((flag) => flag === undefined)) return undefined;
  if (!provider || !apiUrl || !tokenEnv) throw new Error('A real server needs --provider, --api-url and --token-env.');
  return { provider, apiUrl, token: secretIn(tokenEnv, '--token-env')! };
}

/** A number that was asked for is met or refused. The default gives way where pull requests cannot be followed. */
function pullRequestsIn({ pullRequests, triggers, provider }: DrillFlags, out: Output): number {
  if (pullRequests === 0) return 0;
  const lack = provider ? 'the simulated GitHub' : !hasGitForLanes() && 'git 2.31 or later, which was not found';
  if (!lack) return pullRequests ?? Math.ceil(triggers / TRIGGERS_PER_PULL_REQUEST);
  if (pullRequests) throw new Error(`--pull-requests needs ${lack}.`);
  out.note(`Following pull requests is left out, since that needs ${lack}.`);
  return 0;
}

export async function runDrill(flags: DrillFlags): Promise<void> {
  if (flags.redisUrl && !flags.databaseUrl) throw new Error('--redis-url needs --database-url too.');
  const server = realServerIn(flags);
  const out = new Output(flags.json);
  const pullRequests = pullRequestsIn(flags, out);
  const { seed = randomBytes(4).toString('hex') } = flags;
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  const display = progressDisplay(flags, pullRequests);
  const cast = server
    ? 'Hermes is simulated; the forge, the servers and the runners are real'
    : 'GitHub, Linear and the agents are simulated; the servers and runners are real';
  out.note(`Seed ${seed}. ${cast}. Starting them…`);
  const left: string[] = [];
  try {
    const report = await drill({
      ...flags,
      seed,
      pullRequests,
      server,
      bin: process.argv[1]!,
      signal: stop.signal,
      onProgress: display.show,
      onLeft: (url) => left.push(url),
    }).finally(display.clear);
    out.result(report, () => describe(out, report));
    if (!report.passed) out.fail();
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    out.note('Stopped, with no audit.');
    process.exitCode = 130;
  } finally {
    for (const url of left) out.note(`The repository ${url} is still on the server.`);
  }
}
