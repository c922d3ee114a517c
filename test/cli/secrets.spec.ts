import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SlackSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { GitRepository } from '../support/git-repository.js';
import { BIN, Product, runCli } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { COMMENT, hasLabels, labelled, useWorld } from '../support/world.js';
import { gateStep, Workflows } from '../workflows/workflow-driver.js';

/** Every secret here has the word "dummy" in it, and nothing else does. */
const LEAK = /dummy/;
const OWN = {
  OWN: '${MY_GH_TOKEN}',
  LITERAL_KEY: 'dummy/literal "key"',
  SIGNING_KEY: 'dummy-line-one\ndummy-line-two',
  MODEL: 'claude-sonnet-4-5',
};

const slack = await SlackSimulator.start();
const repository = new GitRepository();
const notes = scratchFolder();
writeFiles(notes, { bd: `#!/bin/sh\nenv > "${notes}/bd-env"; echo "No: $STORE_TOKEN" >&2; exit 1\n` });

const PARALLAX = `parallax() { "${process.execPath}" "${BIN}" "$@"; }`;
const scripted = (profile, fields = {}) => ({
  profile,
  executor: 'command',
  command: ['sh', '-c', `${PARALLAX}; eval "$(sed -n 's/^RUN: //p')"`],
  ...fields,
});

const world = useWorld({
  // Only a process of its own reads parallax.env again when it is told to reload.
  product: Product,
  idleAgents: 4,
  agents: [
    scripted('script', { env: OWN }),
    scripted('helper'),
    scripted('coder', { env: OWN, repositories: ['shop'] }),
    { profile: 'sh', executor: 'shell', commands: 'any', env: { STEP_TOKEN: 'dummy-of-the-step' } },
  ],
  config: {
    repositories: [
      repository.config({
        github: 'acme/shop-2',
        push: true,
        setup: 'env',
        gates: { test: `${PARALLAX}; env; parallax gate list; parallax send gates "With $GATE_TOKEN"` },
        env: { GATE_TOKEN: 'dummy-of-the-gate' },
      }),
    ],
  },
  env: {
    SLACK_WEBHOOK_HOST: slack.url,
    MY_GH_TOKEN: 'dummy-by-variable',
    OPENAI_API_KEY: 'dummy-of-the-shell',
    OF_THE_SHELL: 'plain',
    JAVA_HOME: '/opt/java',
    PIP_INDEX_URL: 'https://ada:dummy-of-the-mirror@mirror.invalid/simple',
  },
});
afterAll(() => (repository.remove(), slack.close()));

async function transcriptOf(id) {
  const { stdout } = await world.product.callCli('logs', '--run', id);
  return stdout;
}

/** Has the agent run one line of shell, and returns the ended run. */
async function runs(agentProfile, line) {
  const title = randomUUID();
  await world.api.createRun({ body: { agentProfile, title, prompt: `RUN: exec 2>&1; ${line}` } });
  return eventually(async () => {
    const found = (await world.api.listRuns({ query: { agentProfile } })).runs.find((run) => run.title === title);
    expect(found?.endedAt).toBeTruthy();
    return (await world.api.getRun({ path: { id: found.id } })).run;
  });
}

async function reloadWith(change) {
  world.product.writeConfig(change(JSON.parse(readFileSync(world.product.configPath, 'utf8'))));
  expect(await world.product.callCli('reload')).toMatchObject({ code: 0 });
}

describe('secrets', () => {
  it("stay out of a failed command's transcript, comment, Slack message and log", async () => {
    writeFiles(world.product.dataDir, { 'parallax.env': 'FILE_DB_URL=postgres://app:dummy-of-the-file@db/shop\n' });
    await reloadWith((config) => {
      config.agents[config.agents.findIndex(({ profile }) => profile === 'script')].env.DB = '${FILE_DB_URL}';
      return config;
    });
    const channel = slack.addChannel();
    await world.api.saveSlack({ body: { webhookUrl: channel.url, events: ['run.failed'] } });
    const stage = await world.stage();
    const encode = `"${process.execPath}" -p 'k = process.env.LITERAL_KEY; encodeURIComponent(k) + JSON.stringify(k)'`;
    const prompt = `RUN: env; exec >&2; set -x; echo $OWN $DB $SIGNING_KEY $PIP_INDEX_URL $MODEL; ${encode}; exit 1`;
    await stage.route({ agent: { profile: 'script' }, match: labelled('go'), prompt, outcome: COMMENT });
    const issue = stage.repo.openIssue({ title: 'Go', labels: ['go'] });
    const run = await stage.runLike({ status: 'failed' });
    await eventually(() => expect([issue.comments.length, channel.messages.length]).toEqual([1, 1]));

    const transcript = await transcriptOf(run.id);
    expect(transcript).toContain('JAVA_HOME=/opt/java');
    expect(transcript).toContain(`HOME=${world.product.dataDir}`);
    expect(transcript).not.toMatch(/OF_THE_SHELL|OPENAI_API_KEY|PARALLAX_DATA_DIR/);
    expect(issue.comments[0].body).toContain(
      '[secret] postgres://app:[secret]@db/shop [secret] [secret] https://ada:[secret]@mirror.invalid/simple claude-sonnet-4-5',
    );
    expect(channel.messages[0].content).toContain('[secret]');
    expect(
      [transcript, issue.comments[0].body, JSON.stringify(channel.messages), world.product.log].join(),
    ).not.toMatch(LEAK);
  });

  it('stay out of what setup and gates print, the receipt and the pull request, and a gate acts as its run', async () => {
    const stage = await world.stage();
    const prompt = 'RUN: echo new > cart.txt; git add -A; git commit -qm Cart; echo "PARALLAX_SUMMARY: Used $OWN."';
    const execution = { verify: ['auto'], lane: { pullRequest: true } };
    await stage.route({ agent: { profile: 'coder' }, match: labelled('go'), prompt, execution, outcome: COMMENT });
    const issue = stage.repo.openIssue({ title: 'Add a cart', labels: ['go'] });
    await hasLabels(issue, ['go', 'parallax:done']);

    const { id } = await stage.runLike({ status: 'completed' });
    const transcript = await transcriptOf(id);
    expect(transcript.match(/GATE_TOKEN=\[secret\]/g)).toHaveLength(3);
    expect(transcript).not.toMatch(/OF_THE_SHELL|LITERAL_KEY/);
    expect(transcript).toContain('"gate list" is refused inside a run');
    expect((await world.api.listMessages({ path: { name: 'gates' } })).messages).toMatchObject([
      { author: 'coder', body: 'With [secret]' },
    ]);
    const pullRequest = stage.repo.items[1];
    expect(pullRequest.body).toContain('Used [secret].');
    const run = JSON.stringify(await world.api.getRun({ path: { id } }));
    expect([transcript, run, pullRequest.body, issue.comments[0].body].join()).not.toMatch(LEAK);
  });

  it("stay out of a shell step's output", async () => {
    const flows = new Workflows(world.api);
    const runner = (await world.api.listRunners()).runners[0].name;
    const id = await flows.run({ steps: [{ name: 'look', type: 'shell', runner, command: 'env' }] });
    const [{ output }] = (await flows.like(id, { status: 'completed' })).attempts;
    expect(output).toContain('STEP_TOKEN=[secret]');
    expect(output).not.toMatch(/dummy|OF_THE_SHELL/);
  });

  it("stay out of bd's environment and its errors", async () => {
    const store = {
      name: 'notes',
      path: notes,
      command: join(notes, 'bd'),
      env: { STORE_TOKEN: 'dummy-of-the-store' },
    };
    await reloadWith((config) => ({ ...config, beads: [store] }));
    await world.api.saveProject({ body: { id: 'notes', provider: 'beads', filters: { store: 'notes' } } });
    await eventually(async () =>
      expect(JSON.stringify(await world.api.getProject({ path: { id: 'notes' } }))).toContain('No: [secret]'),
    );
    expect(readFileSync(join(notes, 'bd-env'), 'utf8')).not.toMatch(/OF_THE_SHELL|OPENAI_API_KEY/);
  });

  it('stay out of a message that an agent posts over HTTP', async () => {
    const post = `fetch(e.PARALLAX_SERVER_URL + "/v1/agent/messages", { method: "POST", headers: { authorization: "Bearer " + e.PARALLAX_RUN_KEY }, body: JSON.stringify({ channel: "direct", body: [e.OWN, e.LITERAL_KEY, e.PIP_INDEX_URL].join(" ") }) })`;
    await runs('script', `"${process.execPath}" -e 'e = process.env; ${post}'`);
    const { messages } = await world.api.listMessages({ path: { name: 'direct' } });
    expect(messages).toMatchObject([{ body: '[secret] [secret] https://ada:[secret]@mirror.invalid/simple' }]);
  });

  it('stay out of audit.jsonl', async () => {
    const dataDir = writeFiles(scratchFolder(), { 'parallax.env': 'SAVED_TOKEN=dummy-saved\n' });
    const argv = [
      'nonsense',
      'dummy-saved',
      'dummy-exported',
      '--user-key',
      'dummy-typed',
      'https://a:dummy-in-url@b/',
    ];
    await runCli(argv, { PARALLAX_DATA_DIR: dataDir, GH_TOKEN: 'dummy-exported' });
    expect(JSON.parse(readFileSync(join(dataDir, 'audit.jsonl'), 'utf8')).argv.join(' ')).toBe(
      'nonsense [secret] [secret] --user-key [secret] https://a:[secret]@b/',
    );
  });
});

describe('the CLI inside a run', () => {
  it('approves no gate and recovers no key, although the saved login is at hand', async () => {
    const flows = new Workflows(world.api);
    const id = await flows.run({ steps: [gateStep('ok')] });
    const gate = await flows.gate(id);
    const verbs = [`gate approve ${gate.id}`, 'dashboard', 'org recover', 'stop', 'card add Work --push'];
    const calls = verbs.map((verb) => `parallax ${verb}; echo "exit $?"`).join('; ');
    const { output } = await runs('helper', `export PARALLAX_DATA_DIR="${world.product.dataDir}"; ${calls}`);

    expect(output).toContain(`"gate approve" is refused inside a run: it needs a person's key`);
    expect(output.match(/is refused inside a run/g)).toHaveLength(verbs.length);
    expect(output.match(/exit 1/g)).toHaveLength(verbs.length);
    await flows.like(id, { status: 'waiting' });
  });

  it('talks and uses the board as the run, without a data folder', async () => {
    const { card } = await world.api.createCard({ body: { title: 'Paint the fence' } });
    await world.api.sendMessage({ path: { name: 'yard' }, body: { body: 'Use green' } });
    const { status, output } = await runs(
      'script',
      [
        'set -e; export HOME=/dev/null',
        'parallax listen yard --no-follow',
        'parallax send yard Will do',
        `parallax card comment ${card.number} Begun`,
        `parallax card move ${card.number} review`,
        `parallax card show ${card.number}`,
        "parallax spawn helper --title Multiply 'RUN: echo $((6 * 7)) it is'",
      ].join('; '),
    );
    expect(output).toMatch(/Use green[^]*Paint the fence[^]*script:\s+Begun[^]*42 it is$/);
    expect(status).toBe('completed');
    expect((await world.api.listMessages({ path: { name: 'yard' } })).messages.at(-1)).toMatchObject({
      author: 'script',
    });
    expect((await world.api.getCard({ path: { id: String(card.number) } })).card.column).toBe('review');
  });

  it('fails when the run that it waits for does', async () =>
    expect(await runs('script', "parallax card add 'Fail' --body 'RUN: exit 3' --agent helper --wait")).toMatchObject({
      status: 'failed',
      output: expect.stringContaining('did not complete'),
    }));

  it('uses a key that the operator gave the agent, but not for the machine', async () => {
    const { key } = await world.api.createKey({ body: { scope: 'user', name: 'for-the-agent' } });
    await reloadWith((config) => ({
      ...config,
      agents: [...config.agents, scripted('trusted', { env: { PARALLAX_API_KEY: key } })],
    }));
    const { output } = await runs('trusted', 'parallax org show; parallax backup copy');
    expect(output).toMatch(/for-the-agent[^]*"backup" is refused inside a run/);
  });
});
