import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createEmulator } from 'emulate';
import { parse, stringify } from 'yaml';
import { createParallax } from '#sdk';
import { runningProcesses } from '../../apps/cli/src/lifecycle/process-records.js';
import { eventually } from '../support/eventually.js';
import { freePort, runCli } from '../support/product.js';
import { latch } from '../support/world.js';
import { describeWithHermes, HermesHome, terminal } from './real-hermes.js';

// The main job on a real Hermes and a GitHub that we did not write, set up by the commands of the getting-started page.
const TOKEN = 'emulated-token';
const never = new Promise(() => undefined);

/** The lines of shell in the page's first three steps. */
function commandsOfTheGuide() {
  const page = readFileSync('docs/getting-started.md', 'utf8');
  const steps = page.slice(page.indexOf('\n## 1.'), page.indexOf('\n## 4.'));
  return [...steps.matchAll(/```sh\n([^]*?)\n```/g)].flatMap(([, block]) => block.split('\n'));
}

describeWithHermes('the main job on a real Hermes', () => {
  let home, model, github, api, env, dataDir;
  const [ports, gateways, printed] = [{}, {}, {}];

  async function gh(method, path, body = undefined) {
    const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
    const response = await fetch(`${github.url}/repos/acme/shop/${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    expect(response.ok).toBe(true);
    return response.json();
  }

  async function cli(...args) {
    const { code, stdout, stderr } = await runCli(args, { HOME: home.path, ...env });
    if (code !== 0) throw new Error(`parallax ${args.join(' ')} exited ${code}:\n${stdout}${stderr}`);
    return stdout;
  }

  async function killParallax() {
    for (const { pid } of runningProcesses(dataDir)) process.kill(pid, 'SIGKILL');
    await eventually(() => expect(runningProcesses(dataDir)).toEqual([]));
  }

  const startGateway = async (name, line = `hermes -p ${name} gateway`) =>
    (gateways[name] = await home.startGateway(line, ports[name]));

  /** Only what belongs to this machine is changed: the ports, and where GitHub is. */
  async function follow(written) {
    const line = written.replace('8643', ports.product).replace('8645', ports.review);
    const [, profile] = /^hermes -p (\w+) gateway$/.exec(line) ?? [];
    if (profile) return startGateway(profile, line);
    const [, verb] = /^npm run -s parallax -- (\w+)/.exec(line) ?? [];
    if (!verb) return home.run(line);
    const whole = verb === 'init' ? `${line} --github-api-url ${github.url}` : line;
    printed[verb] = await home.run(whole, { env, cwd: process.cwd() });
  }

  beforeAll(async () => {
    home = await HermesHome.start();
    ({ model } = home);
    dataDir = join(home.path, '.parallax');
    for (const name of ['product', 'review', 'github', 'parallax']) ports[name] = await freePort();
    const seed = {
      tokens: { [TOKEN]: { login: 'ada', scopes: ['repo'] } },
      github: {
        users: [{ login: 'ada' }],
        orgs: [{ login: 'acme', members: [{ login: 'ada', role: 'admin' }] }],
        repos: [{ owner: 'acme', name: 'shop', auto_init: true, private: true }],
      },
    };
    github = await createEmulator({
      service: 'github',
      port: ports.github,
      baseUrl: `http://127.0.0.1:${ports.github}`,
      seed,
    });
    env = { GITHUB_TOKEN: TOKEN, PARALLAX_PORT: String(ports.parallax), npm_config_update_notifier: 'false' };
    model.play({ text: 'Hello from the stub.' });
    for (const line of commandsOfTheGuide()) await follow(line);
    const { apiUrl, apiKey } = JSON.parse(readFileSync(join(dataDir, 'client.json'), 'utf8'));
    api = createParallax({ baseUrl: apiUrl, apiKey });
  });

  afterAll(async () => {
    if (dataDir) await killParallax();
    await Promise.all([home?.close(), github?.close()]);
  });

  const runLike = (id, shape) =>
    eventually(async () => {
      const { run } = await api.getRun({ path: { id } });
      expect(run).toMatchObject(shape);
      return run;
    });

  async function ask(fields = {}) {
    const { queued } = await api.createRun({ body: { agentProfile: 'review', prompt: 'Go.', ...fields } });
    return eventually(async () => {
      const { runId } = (await api.getRequest({ path: { id: queued } })).request;
      expect(runId).not.toBeNull();
      return runId;
    });
  }

  async function poll() {
    const since = Date.now();
    await api.resync();
    await eventually(async () => {
      const { project } = await api.getProject({ path: { id: 'shop' } });
      expect(Date.parse(project.lastPolledAt)).toBeGreaterThan(since);
    });
  }

  async function labelNewIssue(title) {
    const { number } = await gh('POST', 'issues', { title, body: 'Sell them online.' });
    await gh('POST', `issues/${number}/labels`, { labels: ['triage'] });
    await poll();
    return number;
  }

  const hasLabels = (number, labels) =>
    eventually(async () =>
      expect((await gh('GET', `issues/${number}`)).labels.map(({ name }) => name).sort()).toEqual(labels),
    );
  const commentsOn = async (number) => (await gh('GET', `issues/${number}/comments`)).map(({ body }) => body);
  const runsOn = async (number) => (await api.listRuns({ query: { ref: `acme/shop#${number}` } })).runs;
  const callsAbout = (text) => model.calls.filter(({ prompts }) => prompts.at(-1).includes(text));
  const transcriptOf = async (id) => (await api.listRunEvents({ path: { id } })).events;

  /** A command that Hermes asks about, and a way to tell whether it ran. */
  function dangerousCommand(name) {
    const folder = join(home.path, name);
    mkdirSync(folder);
    return { command: `rm -rf ${folder}`, hasRun: () => !existsSync(folder) };
  }

  async function addRoute(route) {
    const file = join(dataDir, 'parallax.yaml');
    const config = parse(readFileSync(file, 'utf8'));
    config.routes.push({
      target: { agentRef: { profile: 'product' } },
      outcome: { postComment: { target: 'ticket' } },
      ...route,
    });
    home.write({ '../.parallax/parallax.yaml': stringify(config) });
    await cli('reload');
  }

  it("finds both profiles, passes preflight and answers the guide's first prompt", () => {
    for (const name of ['product', 'review']) {
      expect(printed.init).toContain(`Added the agent ${name}.`);
      expect(printed.preflight).toContain(`ok    agent ${name}: Hermes 0.19.0 at http://127.0.0.1:${ports[name]}\n`);
    }
    expect(printed.run).toContain('Hello from the stub.');
  });

  it('runs once for a labelled issue, and writes the comment and the labels back once', async () => {
    model.play(terminal('echo looked'), { text: 'I looked.\nPARALLAX_SUMMARY: Two days of work.' });
    await poll();
    const number = await labelNewIssue('Gift cards');
    await hasLabels(number, ['parallax:done', 'triage']);
    await poll();

    expect(await commentsOn(number)).toEqual([expect.stringContaining('Two days of work.')]);
    expect(callsAbout('Gift cards').map(({ toolResults }) => toolResults)).toEqual([
      [],
      [expect.stringContaining('looked')],
    ]);
    const runs = await runsOn(number);
    expect(runs).toMatchObject([{ status: 'completed', agentProfile: 'product' }]);
    expect(runs[0].usage).toEqual({ inputTokens: 2000, outputTokens: 200, totalTokens: 2200, model: 'stub-1' });
    expect(await cli('runs', runs[0].id)).toContain('2000 tokens in, 200 tokens out, cost unknown, stub-1');
    expect((await api.getStats()).total).toMatchObject({ costUsd: 0, unpricedRuns: 2 });
    const said = (await transcriptOf(runs[0].id)).filter(({ message }) => message.includes('I looked.'));
    expect(said).toMatchObject([{ kind: 'agent_message' }]);
  });

  it('fails the run, and says so on the issue, when the model replies with nothing', async () => {
    model.play({ text: '' });
    const number = await labelNewIssue('Silence');
    await hasLabels(number, ['parallax:failed', 'triage']);
    expect(await runsOn(number)).toMatchObject([
      { status: 'failed', error: expect.stringContaining('returned empty content') },
    ]);
    expect(await commentsOn(number)).toEqual([expect.stringContaining('The agent did not finish')]);
  });

  it("waits out a provider's usage limit that Hermes passes on, and then completes", async () => {
    model.play({ status: 429, error: 'Weekly usage limit reached. Resets in 4hr 5min.' });
    const id = await ask();
    await runLike(id, { status: 'queued', statusReason: expect.stringContaining('Weekly usage limit reached') });
    const { rest } = (await api.listAgents()).agents.find(({ profile }) => profile === 'review');
    expect((Date.parse(rest.until) - Date.now()) / 60_000).toBeCloseTo(245, -1);
    model.play({ text: 'Done after all.' });
    await cli('resume', '--agent', 'review');
    await runLike(id, { status: 'completed', output: 'Done after all.' });
  });

  it.each([
    ['--once', true],
    ['--deny', false],
  ])("shows an approval's command and Hermes' own deadline, and passes on %s", async (flag, isAllowed) => {
    const { command, hasRun } = dangerousCommand(flag.slice(2));
    model.play(terminal(command), { text: 'Done.' });
    const id = await ask();
    const { approvalDetail } = await runLike(id, { status: 'awaiting_approval', approvalDetail: { command } });
    expect(Date.parse(approvalDetail.expiresAt) - Date.parse(approvalDetail.requestedAt)).toBe(60_000);
    await cli('approve', id, flag);
    await runLike(id, { status: 'completed' });
    expect(hasRun()).toBe(isAllowed);
  });

  it('cancels a run, and counts the tokens that it had used', async () => {
    model.play(terminal('echo first'), never);
    const id = await ask({ prompt: 'Stall.' });
    await eventually(() => expect(callsAbout('Stall.')).toHaveLength(2));
    await cli('cancel', id);
    await runLike(id, { status: 'canceled', usage: { inputTokens: 1000, outputTokens: 100 } });
  });

  it('stops a run that times out in a command, and frees the agent', async () => {
    model.play(terminal('sleep 600'));
    const id = await ask({ timeoutSeconds: 2 });
    await runLike(id, { status: 'failed', error: expect.stringContaining('timed out') });
    model.play({ text: 'Next.' });
    await runLike(await ask(), { status: 'completed' });
  });

  it('remembers in a follow-up, on the model that the route names', async () => {
    await addRoute({
      name: 'Talk',
      trigger: { type: 'comment', projectId: 'shop' },
      match: { commentMatches: '^/talk' },
      execution: { prompt: '{{comment.body}}', session: 'item', modelOverride: 'fast' },
    });
    model.script = ({ prompts }) => ({
      text: `PARALLAX_SUMMARY: I know of ${/PINE\w+/.exec(prompts.join())?.[0] ?? 'nothing'}.`,
    });
    const { number } = await gh('POST', 'issues', { title: 'Memory' });
    for (const [index, body] of ['/talk Remember PINEAPPLE', '/talk Which word?'].entries()) {
      await gh('POST', `issues/${number}/comments`, { body });
      await poll();
      await eventually(async () => expect(await commentsOn(number)).toHaveLength(2 * index + 2));
    }
    expect((await commentsOn(number)).at(-1)).toContain('I know of PINEAPPLE.');
    expect(callsAbout('Which word?')).toMatchObject([{ model: 'stub-2' }]);
    expect((await runsOn(number)).map(({ usage }) => [usage.model, usage.inputTokens])).toEqual(
      Array(2).fill(['stub-2', 1000]),
    );
  });

  it('has preflight name a model that Hermes would ignore', async () => {
    await addRoute({
      name: 'Other',
      trigger: { type: 'ticket', projectId: 'shop' },
      match: { labelsAdded: { any: ['other'] } },
      execution: { prompt: 'Go.', modelOverride: 'other-model' },
    });
    const { code, stdout } = await runCli(['preflight'], { HOME: home.path, ...env });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/FAIL +route Other, model.*\n.*only fast.*model_routes/)]);
  });

  it('picks a run up after kill -9, with the approval that it asked for meanwhile', async () => {
    const { command, hasRun } = dangerousCommand('meanwhile');
    const { opened, open } = latch();
    model.play(
      opened.then(() => terminal(command)),
      { text: 'PARALLAX_SUMMARY: Cleaned up.' },
    );
    const number = await labelNewIssue('Crash');
    await eventually(async () => expect(await runsOn(number)).toMatchObject([{ status: 'running' }]));
    await eventually(() => expect(callsAbout('Crash')).toHaveLength(1));
    await killParallax();
    open();
    await cli('start');

    const [{ id }] = await runsOn(number);
    await runLike(id, { status: 'awaiting_approval', approvalDetail: { command } });
    await cli('approve', id);
    await hasLabels(number, ['parallax:done', 'triage']);
    expect(await commentsOn(number)).toEqual([expect.stringContaining('Cleaned up.')]);
    expect([hasRun(), callsAbout('Crash').length, (await runsOn(number)).length]).toEqual([true, 2, 1]);
    expect((await transcriptOf(id)).map(({ message }) => message).join()).toContain('Cleaned up.');
  });

  it("gives the agent Parallax's tools, although its gateway started while Parallax was down", async () => {
    const folder = join(home.path, '.hermes/profiles/review');
    const [key] = /prx_agt_\w+/.exec(await cli('keys', 'create', '--scope', 'agent', '--agent', 'review'));
    appendFileSync(join(folder, '.env'), `PARALLAX_AGENT_KEY=${key}\n`);
    const advice = await cli('skills', 'install', '--profile', 'review');
    appendFileSync(join(folder, 'config.yaml'), advice.slice(advice.indexOf('\nmcp_servers:')));
    await cli('stop');
    await home.stopGateway(gateways.review);
    await startGateway('review');
    await cli('start');

    model.script = ({ tools, toolResults }) =>
      toolResults.length
        ? { text: 'Posted.' }
        : {
            tool: tools.find((name) => name.endsWith('post_message')),
            input: { channel: 'general', body: 'Half way' },
          };
    await runLike(await ask({ prompt: 'Tell them.' }), { status: 'completed' });
    expect(callsAbout('Tell them.')[0].tools.filter((name) => /^mcp_+parallax/.test(name))).toHaveLength(9);
    const { messages } = await api.listMessages({ path: { name: 'general' } });
    expect(messages).toMatchObject([{ body: 'Half way' }]);
  });
});
