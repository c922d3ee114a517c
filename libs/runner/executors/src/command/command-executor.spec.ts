import { spawn } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { processTable } from '#runner/processes';
import { eventually } from '../../../../../test/support/eventually.js';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { createExecutor, settlerOf } from '../registry.js';

const sh = (script) => ['sh', '-c', script];
const node = (script) => [process.execPath, '-e', script];
const execute = (command, run = new MemoryRun(), agent = {}) =>
  createExecutor({ profile: 'script', executor: 'command', command, ...agent }).execute(run);

const daemon = (env) => `const options = { detached: true, stdio: 'inherit', env: ${env} };
  const child = require('child_process').spawn('/bin/sleep', ['600'], options);
  child.unref(); console.log(String(child.pid));`;
const DAEMON = daemon('process.env');

const isAlive = async (pid) => (await processTable.find(pid))?.isZombie === false;
const printedPid = (run) => eventually(() => Number(/^(\d+)\n/.exec(run.said)[1]));

const strays = [];
afterEach(() => strays.splice(0).forEach((child) => child.kill('SIGKILL')));

function aStray(env = {}, [program, ...args] = ['sleep', '600']) {
  const child = spawn(program, args, { detached: true, env: { PATH: process.env.PATH, ...env } });
  strays.push(child);
  return child;
}

describe('a command', () => {
  it('gets the prompt on stdin and answers on stdout', async () => {
    const run = new MemoryRun({ prompt: 'héllo $(id) 🙂' });
    expect(await execute(['cat'], run)).toEqual({ status: 'completed', output: 'héllo $(id) 🙂' });
    expect(run.said).toBe('héllo $(id) 🙂');
    expect(run.progress).toMatchObject({ status: 'running', startedAt: expect.any(String) });
  });

  it('need not read its prompt', async () => {
    const run = new MemoryRun({ prompt: 'x'.repeat(2_000_000) });
    expect(await execute(['echo', '$HOME'], run)).toEqual({ status: 'completed', output: '$HOME' });
  });

  it.each([
    { name: 'an exit code', command: sh('echo broke >&2; exit 3'), error: /code 3\.\nbroke$/ },
    { name: 'a signal', command: sh('kill -9 $$'), error: /SIGKILL/ },
    { name: 'a missing program', command: ['no-such-program'], error: /Could not start no-such-program.*ENOENT/ },
    { name: 'a missing folder', command: ['true'], agent: { cwd: '/no/such' }, error: /in \/no\/such/ },
  ])('fails with $name', async ({ command, agent, error }) => {
    expect(await execute(command, undefined, agent)).toMatchObject({
      status: 'failed',
      error: expect.stringMatching(error),
    });
  });

  it('is known to have finished if it exits with 0 after a cancel', async () => {
    const run = new MemoryRun();
    const outcome = execute(sh('trap "echo done; exit 0" TERM; echo $$; while :; do sleep 0.1; done'), run);
    await printedPid(run);
    run.cancel();
    expect(await outcome).toMatchObject({ status: 'canceled', agentCompleted: true });
  });

  it('may split a character or a secret between writes', async () => {
    const run = Object.assign(new MemoryRun(), { secrets: ['hunter2-hunter2'] });
    const script = `const bytes = [...Buffer.from('🙂 hunter2-hunter2 hunt')];
      const timer = setInterval(() => bytes.length ? process.stdout.write(Buffer.of(bytes.shift())) : clearInterval(timer), 15);`;
    expect((await execute(node(script), run)).output).toBe('🙂 [secret] hunt');
    expect(run.said).toBe('🙂 [secret] hunt');
  });

  it('keeps only the end of a flood', async () => {
    const run = new MemoryRun();
    const { output } = await execute(sh('yes | head -c 60000000; echo summary'), run);
    expect(output).toMatch(/^\[\d+ earlier characters were cut\]\n[y\n]+summary$/);
    expect(output.length).toBeLessThan(200_000);
    expect(run.said.length).toBeLessThan(30_000_000);
    expect(run.said.endsWith('summary\n')).toBe(true);
  });

  it('inherits only the allowed variables', async () => {
    const added = { PARALLAX_ADMIN_KEY: 'a', GH_TOKEN: 'b', REGIVEN: 'c', PLAIN: 'd', JAVA_HOME: '/opt/java' };
    const before = { ...process.env };
    Object.assign(process.env, added);
    const run = new MemoryRun({ model: 'big' });
    const script = 'console.log(JSON.stringify({ ...process.env, cwd: process.cwd() }))';
    const { output } = await execute(node(script), run, { cwd: tmpdir(), env: { REGIVEN: 'a-secret' } });
    process.env = before;

    const seen = JSON.parse(output);
    expect(Object.keys(added).filter((name) => name in seen)).toEqual(['REGIVEN', 'JAVA_HOME']);
    expect(seen).toMatchObject({
      PARALLAX_RUN_ID: run.request.runId,
      PARALLAX_AGENT: 'product',
      PARALLAX_MODEL: 'big',
      cwd: realpathSync(tmpdir()),
    });
  });
});

describe('the process group', () => {
  it.each([
    { name: 'a cancel', end: (run) => run.cancel(), result: { status: 'canceled' } },
    {
      name: 'shutdown',
      end: (run) => run.stop(),
      result: { status: 'failed', error: expect.stringMatching(/stopped/) },
    },
  ])('is gone after $name', async ({ end, result }) => {
    const run = new MemoryRun();
    const outcome = execute(sh('sleep 600 & echo $!; wait'), run);
    const grandchild = await printedPid(run);
    end(run);
    expect(await outcome).toMatchObject(result);
    expect(await isAlive(grandchild)).toBe(false);
  });

  it('is gone after a timeout', async () => {
    const run = new MemoryRun({ timeoutSeconds: 0.1 });
    expect(await execute(['sleep', '600'], run)).toEqual({ status: 'failed', error: 'The run timed out after 0.1 s.' });
    expect(await isAlive(run.checkpoint.leader.pid)).toBe(false);
  });

  it('is killed when it ignores SIGTERM', async () => {
    const run = new MemoryRun();
    const outcome = execute(sh('trap "" TERM; sleep 600 & echo $!; wait'), run);
    const grandchild = await printedPid(run);
    run.cancel();
    expect((await outcome).status).toBe('canceled');
    expect(await isAlive(grandchild)).toBe(false);
  });

  it('does not outlive a command that succeeds', async () => {
    const { status, output } = await execute(sh('sleep 600 & echo $!'), new MemoryRun({ timeoutSeconds: 1e9 }));
    expect(status).toBe('completed');
    expect(await isAlive(Number(output))).toBe(false);
  });

  it('takes with it a daemon that has left its session and its parent', async () => {
    const { status, output } = await execute(node(DAEMON));
    expect([status, await isAlive(Number(output))]).toEqual(['completed', false]);
  });

  it('takes with it a child that has left its session and cleared its environment', async () => {
    const run = new MemoryRun();
    const outcome = execute(node(`${daemon('{}')} setInterval(() => {}, 1000);`), run);
    const pid = await printedPid(run);
    run.cancel();
    expect([(await outcome).status, await isAlive(pid)]).toEqual(['canceled', false]);
  });

  it('does not wait for a daemon that cannot be found and holds the pipes', async () => {
    const { status, output } = await execute(node(daemon('{}')));
    process.kill(Number(output), 'SIGKILL');
    expect(status).toBe('completed');
  });
});

describe('after a crash', () => {
  const settle = (run, checkpoint) => settlerOf('command')(Object.assign(run, { checkpoint }));
  const killed = { status: 'failed', error: expect.stringMatching(/has been killed; it was not run again/) };

  it('the journalled child is killed, and the command not run again', async () => {
    const { pid } = aStray();
    const run = Object.assign(new MemoryRun(), { checkpoint: { leader: await processTable.find(pid) } });
    expect(await execute(['echo', 'again'], run)).toEqual(killed);
    expect(await isAlive(pid)).toBe(false);
    expect(run.said).toBe('');
  });

  it('a child whose pid was never journalled is found by its run id', async () => {
    const run = new MemoryRun();
    const { pid } = aStray({ PARALLAX_RUN_ID: run.request.runId });
    const bystander = aStray({ PARALLAX_RUN_ID: `${run.request.runId}0` });
    expect(await settle(run, {})).toEqual(killed);
    expect([await isAlive(pid), await isAlive(bystander.pid)]).toEqual([false, true]);
  });

  it('a group that outlived its leader is killed', async () => {
    const run = new MemoryRun();
    const leader = aStray({ PARALLAX_RUN_ID: run.request.runId }, sh('sleep 600 & echo $!'));
    const member = Number(await new Promise((resolve) => leader.stdout.once('data', resolve)));
    await eventually(() => expect(leader.exitCode).toBe(0));
    expect(await settle(run, { leader: { pid: leader.pid, birth: 'earlier' } })).toEqual(killed);
    expect(await isAlive(member)).toBe(false);
  });

  it('a daemon of the journalled child is killed', async () => {
    const run = new MemoryRun();
    const leader = aStray({ PARALLAX_RUN_ID: run.request.runId }, node(DAEMON));
    const pid = Number(await new Promise((resolve) => leader.stdout.once('data', resolve)));
    await eventually(() => expect(leader.exitCode).toBe(0));
    expect(await settle(run, { leader: { pid: leader.pid, birth: 'earlier' } })).toEqual(killed);
    expect(await isAlive(pid)).toBe(false);
  });

  it('a stranger with a recycled pid is left alone', async () => {
    const { pid } = aStray();
    expect((await settle(new MemoryRun(), { leader: { pid, birth: 'earlier' } })).error).toMatch(/result is unknown/);
    expect(await isAlive(pid)).toBe(true);
  });
});
