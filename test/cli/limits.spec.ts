import { eventually } from '../support/eventually.js';
import { launch } from '../support/product.js';
import { aRoute, useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 12 });
const cli = (...args) => world.product.cli(...args);
const printed = async (...args) => {
  const { code, stdout, stderr } = await cli(...args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
};

it('sets some caps and keeps the others, and shows each beside its use', async () => {
  const agent = ['--agent', 'agent-9'];
  await printed('budgets', 'set', '--chain-depth', '3', '--dollars-per-day', '2.5');
  await printed('budgets', 'set', ...agent, '--runs-per-day', '0', '--tokens-per-day', '5,000');
  expect(await printed('budgets')).toMatch(
    /depth:? +3[^]*organization .*\$0.00 of \$2.50\n.*agent-9 +0 of 0 +0 of 5,000/,
  );
  const { budgets } = JSON.parse(await printed('budgets', 'set', ...agent, '--runs-per-day', 'none', '--json'));
  expect(budgets).toEqual({
    chainDepth: 3,
    itemRunsPerHour: 10,
    organization: { dollarsPerDay: 2.5 },
    agents: { 'agent-9': { tokensPerDay: 5000 } },
  });
  expect(await cli('budgets', 'set', '--route', 'typo', '--runs-per-day', '1')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('routes.typo: there is no such route'),
  });
});

it('pauses and resumes, and shows pauses and resting agents', async () => {
  const [paused, resting] = [world.agent(), world.agent()];
  await world.api.saveRoute({ body: aRoute('shop', paused.profile, { id: 'triage' }) });
  await world.api.createRun({ body: { agentProfile: resting.profile, prompt: 'Work' } });
  (await resting.run()).fail('Insufficient credits');
  await eventually(() => expect(world.product.log).toContain('rests until'));
  expect(await printed('pause', '--agent', paused.profile, '--reason', 'upgrading')).toContain('Paused agent agent-0.');
  await printed('pause', '--route', 'triage');

  const agents =
    /agent-0 +hermes +paused.*\n.*Paused by .*: upgrading\nagent-1 +hermes +resting.*\n.*Rests until .*quota error/;
  expect(await printed('agents')).toMatch(agents);
  expect(await printed('status')).toMatch(
    /Problems:? +agent agent-1 is resting[^]*route triage[^]*resume --agent agent-0/,
  );

  expect(await printed('resume', '--agent', resting.profile)).toContain('Resumed agent agent-1.');
  expect(await printed('resume', '--all')).toMatch(/no pause of everything[^]*agent agent-0/);
  const { pauses } = JSON.parse(await printed('resume', '--agent', paused.profile, '--json'));
  expect(pauses).toMatchObject([{ routeId: 'triage' }]);
});

it.each([
  ['pause', 'Give one of --agent'],
  ['resume --all --route triage', 'Give one of --agent'],
  ['pause --agent nobody', 'no agent "nobody"'],
  ['budgets set --agent agent-1', 'Give a cap'],
  ['budgets set --agent agent-1 --chain-depth 2', 'hold for everything'],
  ['budgets set --runs-per-day many', 'a whole number'],
  ['budgets set --tokens-per-day 5M', '“5M” has a letter or a symbol'],
  ['card add Count --max-cost 1e3', '“1e3” has an exponent'],
  ['budgets set --dollars-per-day 1.000', '“1.000” could mean two numbers'],
])('refuses "%s"', async (typed, words) => {
  expect(await cli(...typed.split(' '))).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(words) });
});

it('run waits through a usage limit, and it and the lists say until when', async () => {
  const agent = world.agent();
  const until = new Date((Math.floor(Date.now() / 1000) + 3 * 24 * 3600) * 1000);
  const waiting = launch(['run', '--agent', agent.profile, '--prompt', 'Work'], {
    HOME: world.product.dataDir,
    PARALLAX_DATA_DIR: world.product.dataDir,
  });
  (await agent.run()).fail(`Claude AI usage limit reached|${until.getTime() / 1000}`);
  const reason = `rests until ${until.toISOString()}, after reaching a usage limit`;
  await eventually(() => expect(waiting.stderr).toContain(reason));
  expect(await printed('runs')).toContain(`${agent.profile} rests until`);
  expect(await printed('agents')).toMatch(/Rests until \w{3} \w{3} \d\d \d\d:\d\d:\d\d, after reaching a usage limit/);

  await printed('resume', '--agent', agent.profile);
  (await agent.run(2)).complete('Done after all.');
  expect(await waiting.exited).toMatchObject({ code: 0, stdout: expect.stringContaining('Done after all.') });
});
