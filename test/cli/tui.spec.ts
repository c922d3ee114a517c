import { useWorld } from '../support/world.js';
import { gateStep, Workflows } from '../workflows/workflow-driver.js';
import { describeInTerminal, Terminal } from './terminal.js';

const world = useWorld({ idleAgents: 4 });

const [ENTER, TAB, PAGE_UP, CTRL_C, CTRL_G, CTRL_U] = ['\r', '\t', '\x1b[5~', '\x03', '\x07', '\x15'];
const pasted = (text) => `\x1b[200~${text}\x1b[201~`;

/** Sets the title, writes the clipboard, leaves the alternate screen, and recolours by an 8-bit sequence. */
const ESCAPES = '\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\x1b[?1049l\x9b35m';
const SPELLED_OUT = '\\u001b]0;owned\\u0007';

const send = (name, body) => world.api.sendMessage({ path: { name }, body: { body } });
const said = async (name) => (await world.api.listMessages({ path: { name } })).messages.map(({ body }) => body);

it('refuses to draw without a terminal', async () => {
  expect(await world.product.cli('tui')).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('needs a terminal'),
  });
});

describeInTerminal('parallax tui', () => {
  const open = (args, key = world.product.adminKey) =>
    new Terminal(`tui ${args}`, {
      PARALLAX_API_URL: world.product.url,
      PARALLAX_API_KEY: key,
      HOME: world.product.dataDir,
      CI: 'true',
    });
  let terminal, flows;
  beforeAll(() => void (flows = new Workflows(world.api)));
  let room;
  let rooms = 0;

  // Each test has a terminal and a room of its own, and leaves nothing waiting for a person.
  beforeEach(() => void (room = `room-${++rooms}`));
  afterEach(async () => {
    await terminal.close();
    await flows.removeAll();
    for (const { id, endedAt } of (await world.api.listRuns()).runs)
      if (!endedAt) await world.api.cancelRun({ path: { id } });
  });

  function enter() {
    terminal = open(room);
    return terminal.shows(`#${room} ›`);
  }

  async function openGate() {
    const { id } = await flows.gate(await flows.run({ name: 'Release', steps: [gateStep('ship', 'Ship it today?')] }));
    await terminal.shows('1 waiting');
    return id;
  }

  async function isRestored(code) {
    await terminal.shows('Earlier output', `Exited ${code}, with the terminal as it was`);
    const { buffer, modes } = terminal.emulator;
    expect([buffer.active.type, modes.bracketedPasteMode, modes.wraparoundMode]).toEqual(['normal', false, true]);
    expect(terminal.raw.lastIndexOf('\x1b[?25h')).toBeGreaterThan(terminal.raw.lastIndexOf('\x1b[?25l'));
  }

  it('sends what is typed or pasted, and shows escape sequences as text', async () => {
    await enter();
    await terminal.shows('Nothing here yet.');
    terminal.type(`Helo\x1b[Dl${ENTER}${pasted('One\rTwo\r')}Three${ENTER}`);
    await terminal.shows(/│ {3}Hello/, /│ {3}Three/);
    expect(await said(room)).toEqual(['Hello', 'One\nTwo\nThree']);

    await send(room, ESCAPES);
    await terminal.shows(SPELLED_OUT);
    for (const harm of ['\x1b]', '\x07', '\x1b[?1049l', '\x9b']) expect(terminal.raw).not.toContain(harm);
  });

  it('holds its place when scrolled back, and follows a resize', async () => {
    await send(room, 'Hello');
    await enter();
    await send(room, Array.from({ length: 25 }, (_, row) => `Row ${row}`).join('\n'));
    await terminal.shows('Row 24');
    terminal.type(PAGE_UP);
    await terminal.shows('Hello', 'more rows');
    await send(room, 'Meanwhile');
    terminal.resize(120, 30);
    await terminal.shows(/^─{120}$/m, 'Hello');
    terminal.type('\x1b');
    await terminal.shows('Meanwhile');
    terminal.resize(30, 8);
    await terminal.shows('Make this window larger.');
    terminal.resize(80, 24);
    await terminal.shows(/^─{80}$/m, 'Meanwhile');
    expect(terminal.raw).not.toContain('\x1b[3J');
  });

  it("follows an agent's status and run, and answers its request for approval and its question", async () => {
    const agent = world.agent();
    await enter();
    terminal.type(`/join ${agent.profile}${ENTER}`);
    await terminal.shows(new RegExp(`› @${agent.profile} +idle`));
    terminal.type(TAB);
    await world.api.createRun({ body: { agentProfile: agent.profile, prompt: `Tidy ${ESCAPES}` } });
    const run = await agent.run();
    run.useTool('terminal', 'du -sh build');
    await terminal.shows(new RegExp(`› @${agent.profile} +busy`), 'du -sh build', /running +Tidy/);

    const answer = run.requestApproval({ command: 'rm -rf \u200bbuild' });
    await terminal.shows('1 waiting');
    terminal.type(CTRL_G);
    await terminal.shows('rm -rf \\u{200b}build');
    terminal.type(`/deny${ENTER}`);
    expect(await answer).toBe('deny');

    const reply = run.clarify({ question: 'Which folder instead?', choices: ['dist', 'tmp'] });
    await terminal.shows('no longer waits', new RegExp(`^ +${agent.profile} asks +│`, 'm'));
    terminal.type(CTRL_G);
    await terminal.shows('Which folder instead?', '/answer TEXT');
    terminal.type(`/answer None of them${ENTER}`);
    expect(await reply).toBe('None of them');
    await terminal.shows('no longer waits');
    run.complete('Left as it was');
    terminal.type(`/join ${agent.profile}${ENTER}`);
    await terminal.shows(/completed +Tidy/, 'Left as it was');
    expect(terminal.raw).not.toContain('\x1b]');
  });

  it('approves a gate, but by nothing that was meant for a channel', async () => {
    await enter();
    const id = await openGate();
    const gate = async () => (await world.api.getGate({ path: { id } })).gate;

    terminal.type(`/approve${CTRL_G}${ENTER}yes${ENTER}`);
    await terminal.shows('Ship it today?', 'Not sent.', 'answer › yes');
    expect(await gate()).toMatchObject({ status: 'waiting' });
    terminal.type(`${CTRL_U}/approve Go ahead${ENTER}`);
    await terminal.shows('no longer waits');
    expect(await gate()).toMatchObject({ status: 'approved', note: 'Go ahead' });
    terminal.type(`/join ${room}${ENTER}`);
    await terminal.shows(`#${room} › /approve`);
  });

  it('rejects a gate', async () => {
    await enter();
    const id = await openGate();
    terminal.type(CTRL_G);
    await terminal.shows('Ship it today?');
    terminal.type(`/reject Not on a Friday${ENTER}`);
    await terminal.shows('no longer waits');
    expect((await world.api.getGate({ path: { id } })).gate).toMatchObject({
      status: 'rejected',
      note: 'Not on a Friday',
    });
  });

  it('outlives a restart of the server with the line that it could not send, and leaves the terminal as it was', async () => {
    await send(room, 'Meanwhile');
    await enter();
    await terminal.shows('Meanwhile');
    await world.product.stop();
    try {
      await terminal.shows('The server is away');
      terminal.type(`Still there?${ENTER}`);
      await terminal.shows('Cannot reach', `#${room} › Still there?`);
    } finally {
      await world.product.start();
    }
    await terminal.shows('The server is back.');
    terminal.type(ENTER);
    await terminal.shows(/│ {3}Still there\?/);
    expect(terminal.screen.match(/Meanwhile/g)).toHaveLength(1);
    terminal.type(CTRL_C);
    await isRestored(0);
  });

  it('leaves the terminal as it was when its key is revoked, and says so', async () => {
    const made = await world.api.createKey({ body: { scope: 'user', readOnly: true } });
    await send(room, 'Still there?');
    terminal = open(room, made.key);
    await terminal.shows('Still there?');
    await world.api.revokeKey({ path: { id: made.id } });
    await isRestored(1);
    await terminal.shows('does not know the key');
  });
});
