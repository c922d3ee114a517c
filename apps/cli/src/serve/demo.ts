import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Demo, type StoryResult } from '#apps/demo';
import { ConfigFile, defaultConfigPath, readLogin, readSettings, type Settings } from '#platform/config';
import { shellWord } from '#rules';
import { sandboxProblem } from '#runner/processes';
import { createParallax } from '#sdk';
import { savedLoginOnly, spellWith } from '../invocation.js';
import { describeServer, listSteps } from './announce.js';
import { prepareProcess, stopOnSignal, tell, type Surroundings } from './process.js';
import { startAllInOne } from './up.js';

const OPENING = `This is a demo. GitHub, Slack and the agents are simulated; Parallax itself is the real thing.
It needs no account, touches none of your data, and keeps nothing when it stops.

Starting…`;

/** The story takes a while to read, and a demo holds nothing to protect. */
const LINK_MINUTES = 24 * 60;

/** Only these variables are read, so the person's own database, queue and data folder are out of reach. */
function throwAwaySettings(): Settings {
  const { PARALLAX_PORT, PARALLAX_HOST, PARALLAX_ADMIN_KEY, PARALLAX_LOG_FORMAT } = process.env;
  // The narration says all that the log would, without a line for each idle poll.
  const PARALLAX_LOG_LEVEL = process.env.PARALLAX_LOG_LEVEL || 'error';
  const settings = readSettings({
    PARALLAX_PORT,
    PARALLAX_HOST,
    PARALLAX_ADMIN_KEY,
    PARALLAX_LOG_FORMAT,
    PARALLAX_LOG_LEVEL,
  });
  const dataDir = mkdtempSync(join(tmpdir(), 'parallax-demo-'));
  process.on('exit', () => rmSync(dataDir, { recursive: true, force: true, maxRetries: 3 }));
  return { ...settings, dataDir, runnerName: 'demo', allowedPrivateNetworks: ['127.0.0.1/32'] };
}

const draftPath = (dataDir: string) => join(dataDir, 'draft.yaml');

/** The demo needs nothing but Node, and its only programs are its own scripts. */
async function withSandboxIfAny(surroundings: Surroundings): Promise<Surroundings> {
  const found = await sandboxProblem();
  if (!found) return surroundings;
  const { settings } = surroundings;
  tell(
    settings,
    `The demo's own scripts run without a sandbox, for which real agents would wait. ${found.problem} ${found.fix}`,
  );
  return { ...surroundings, settings: { ...settings, isIsolatedByDefault: false } };
}

async function start(surroundings: Surroundings) {
  const world = await Demo.start(join(surroundings.settings.dataDir, 'demo'));
  const path = defaultConfigPath(surroundings.settings);
  writeFileSync(path, stringify(world.config, { aliasDuplicateObjects: false }), { mode: 0o600 });
  writeFileSync(draftPath(surroundings.settings.dataDir), stringify(world.draft, { aliasDuplicateObjects: false }));
  return { world, product: await startAllInOne(await withSandboxIfAny(surroundings), ConfigFile.read(path, {})) };
}

function invitation({ dataDir }: Settings, world: Demo, { untrustedRef, card }: StoryResult): string {
  const spell = spellWith({ ...savedLoginOnly(), PARALLAX_DATA_DIR: dataDir });
  const steps = listSteps([
    ['Get another link to the dashboard:', spell('dashboard')],
    ['See the runs:', spell('runs')],
    ['See every decision about one issue:', spell(`events --ref '${world.firstRef}'`)],
    ["Ask why the outsider's issue started nothing:", spell(`explain '${untrustedRef}'`)],
    [
      'Replay all this through draft routes, in which anyone can start triage and the developer takes the questions:',
      spell(`backtest -f ${shellWord(draftPath(dataDir))}`),
    ],
    ["Release the request that waits for approval (the outsider's stays held):", spell('queue release --all')],
    ['See the cards on the board, one of which waits for another:', spell('board')],
    ['Accept the card in review, which starts that one:', spell(`card move ${card} done`)],
    ['Give an agent a prompt of your own:', spell(`run --agent developer --prompt 'Which tests are slowest?'`)],
    ['Open another issue on the simulated GitHub, and watch it here:', world.openIssueCommand],
  ]);
  return `The demo stays up until Ctrl-C. Try these in another terminal:\n\n${steps}\n`;
}

export async function demo(): Promise<void> {
  const surroundings = prepareProcess(throwAwaySettings());
  const { settings, logger } = surroundings;
  tell(settings, OPENING);
  const starting = start(surroundings);
  const stopping = new AbortController();
  stopOnSignal(logger, async () => {
    tell(settings, '\nStopping, and removing the demo data.');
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
  tell(settings, `\n${text}\n`, facts);
  await world
    .play({
      api: createParallax({ baseUrl: product.server.localUrl, apiKey: readLogin(settings.dataDir)?.apiKey }),
      say: (line) => tell(settings, line),
      onSettled: (result) => {
        const { caughtRunId } = result;
        if (caughtRunId)
          tell(settings, `The caught lie's receipt and diff: ${new URL(`runs/${caughtRunId}`, link.url).href}\n`);
        tell(settings, invitation(settings, world, result));
      },
      signal: stopping.signal,
    })
    .catch((error: unknown) => {
      if (!stopping.signal.aborted) throw error;
    });
}
