import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Demo, type StoryResult } from '#apps/demo';
import { ConfigFile, defaultConfigPath, readLogin, readSettings, type Settings } from '#platform/config';
import { shellWord } from '#rules';
import { sandboxProblem } from '#runner/processes';
import { createParallax } from '#sdk';
import { commandLineWith, onlyVariables, savedLoginOnly } from '../invocation.js';
import { describeServer, listSteps } from './announce.js';
import { prepareProcess, printNotice, stopOnSignal, type ProcessContext } from './process.js';
import { startAllInOne } from './up.js';

const OPENING = `This is a demo. GitHub, Slack and the agents are simulated; Parallax itself is the real thing.
It needs no account, touches none of your data, and keeps nothing when it stops.

Starting…`;

/** The story takes a while to read, and a demo holds nothing to protect. */
const LINK_MINUTES = 24 * 60;

/** Only these variables are read, so the person's own database, queue and data folder are out of reach. */
function throwAwaySettings(): Settings {
  const variables = onlyVariables('PARALLAX_PORT', 'PARALLAX_HOST', 'PARALLAX_ADMIN_KEY', 'PARALLAX_LOG_FORMAT');
  // The narration says all that the log would, without a line for each idle poll.
  const settings = readSettings({ ...variables, PARALLAX_LOG_LEVEL: process.env.PARALLAX_LOG_LEVEL || 'error' });
  const dataDir = mkdtempSync(join(tmpdir(), 'parallax-demo-'));
  process.on('exit', () => rmSync(dataDir, { recursive: true, force: true, maxRetries: 3 }));
  return { ...settings, dataDir, runnerName: 'demo', allowedPrivateNetworks: ['127.0.0.1/32'] };
}

const draftPath = (dataDir: string) => join(dataDir, 'draft.yaml');

/** The demo needs nothing but Node, and its only programs are its own scripts. */
async function withSandboxIfAny(context: ProcessContext): Promise<ProcessContext> {
  const found = await sandboxProblem();
  if (!found) return context;
  const { settings } = context;
  printNotice(
    settings,
    `The demo's own scripts run without a sandbox, for which real agents would wait. ${found.problem} ${found.fix}`,
  );
  return { ...context, settings: { ...settings, isIsolatedByDefault: false } };
}

async function start(context: ProcessContext) {
  const world = await Demo.start(join(context.settings.dataDir, 'demo'));
  const path = defaultConfigPath(context.settings);
  writeFileSync(path, stringify(world.config, { aliasDuplicateObjects: false }), { mode: 0o600 });
  writeFileSync(draftPath(context.settings.dataDir), stringify(world.draft, { aliasDuplicateObjects: false }));
  return { world, product: await startAllInOne(await withSandboxIfAny(context), ConfigFile.read(path, {})) };
}

function suggestedCommands({ dataDir }: Settings, world: Demo, story: StoryResult): string {
  const { untrustedRef, card, pullRequest, askingRunId } = story;
  const commandLine = commandLineWith({ ...savedLoginOnly(), PARALLAX_DATA_DIR: dataDir });
  const stepIf = (subject: unknown, what: string, words: string): [string, string][] =>
    subject ? [[what, commandLine(words)]] : [];
  const steps = listSteps([
    ['Get another link to the dashboard:', commandLine('dashboard')],
    ['Open it as Jonas, a member, who can approve but not configure:', commandLine('people link jonas@acme.example')],
    ['See the runs:', commandLine('runs')],
    ['See what became of each item, and what it cost:', commandLine('report')],
    ...stepIf(pullRequest, 'See the pull request that was followed:', 'prs'),
    ...stepIf(pullRequest, 'See its rounds and its timeline:', `prs show '${pullRequest?.ref}'`),
    ...stepIf(
      askingRunId,
      "Answer the agent's question, and its work goes on:",
      `answer ${askingRunId} 'Three years.'`,
    ),
    ['See every decision about one issue:', commandLine(`events --ref '${world.firstRef}'`)],
    ["Ask why the outsider's issue started nothing:", commandLine(`explain '${untrustedRef}'`)],
    [
      'Replay all this through draft routes, in which anyone can start triage and the developer takes the questions:',
      commandLine(`backtest -f ${shellWord(draftPath(dataDir))}`),
    ],
    ["Release the request that waits for approval (the outsider's stays held):", commandLine('queue release --all')],
    ['See the cards on the board, one of which waits for another:', commandLine('board')],
    ['Accept the card in review, which starts that one:', commandLine(`card move ${card} done`)],
    ['Give an agent a prompt of your own:', commandLine(`run --agent developer --prompt 'Which tests are slowest?'`)],
    ['Open another issue on the simulated GitHub, and watch it here:', world.openIssueCommand],
  ]);
  return `The demo stays up until Ctrl-C. Try these in another terminal:\n\n${steps}\n`;
}

export async function demo(): Promise<void> {
  const context = prepareProcess(throwAwaySettings());
  const { settings, logger } = context;
  printNotice(settings, OPENING);
  const starting = start(context);
  const stopping = new AbortController();
  stopOnSignal(logger, async () => {
    printNotice(settings, '\nStopping, and removing the demo data.');
    stopping.abort();
    const { world, product } = await starting;
    await product.stop();
    await world.close();
  });

  const { world, product } = await starting;
  const link = await product.server.signInLink(LINK_MINUTES);
  const { text, facts } = await describeServer(
    settings,
    product.server,
    `${link.url} (signs you in once)`,
    product.agents,
  );
  printNotice(settings, `\n${text}\n`, facts);
  await world
    .play({
      api: createParallax({ baseUrl: product.server.localUrl, apiKey: readLogin(settings.dataDir)?.apiKey }),
      say: (line) => printNotice(settings, line),
      onSettled: (result) => {
        const { caughtRunId, pullRequest } = result;
        const point = (what: string, path: string) =>
          printNotice(settings, `${what}: ${new URL(path, link.url).href}\n`);
        if (caughtRunId) point("The caught lie's receipt and diff", `runs/${caughtRunId}`);
        if (pullRequest) point("The pull request's timeline", `pull-requests/${pullRequest.id}`);
        printNotice(settings, suggestedCommands(settings, world, result));
      },
      signal: stopping.signal,
    })
    .catch((error: unknown) => {
      if (!stopping.signal.aborted) throw error;
    });
}
