import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { copyMigratedDatabase } from '../support/database-templates.js';
import { eventually } from '../support/eventually.js';
import { InProcessProduct } from '../support/in-process.js';
import { freePort, newAdminKey, Product } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';

const onLinux = process.platform === 'linux' ? it : it.skip;

/** `stopped` and `running` are older copies of the data folder `latest`, whose server was killed. */
let stopped, running, latest, env, product;

function copyOf(folder) {
  const copy = scratchFolder();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

const productIn = (dataDir, more = {}, verb = 'server') =>
  (product = new Product(verb, { ...env, HOME: dataDir, PARALLAX_DATA_DIR: dataDir, ...more }));
/** Costs less than a process. A refused start keeps the folder's locks until this process ends, so none can follow it. */
function inThisProcess(dataDir) {
  product = new InProcessProduct('up', { ...env, HOME: dataDir, PARALLAX_DATA_DIR: dataDir });
  product.writeConfig({});
  return product;
}
const addCard = (title) => product.api.createCard({ body: { title } });
const titles = async () => (await product.api.listCards()).cards.map(({ title }) => title).sort();
const outcomeOfStart = () => product.start().then(() => 'It started.', String);

beforeAll(async () => {
  env = { PARALLAX_PORT: String(await freePort()), PARALLAX_ADMIN_KEY: newAdminKey() };
  latest = scratchFolder();
  copyMigratedDatabase(latest);
  await productIn(latest).start();
  await addCard('First');
  await product.stop();
  stopped = copyOf(latest);
  await product.start();
  product.process.child.kill('SIGSTOP');
  running = copyOf(latest);
  product.process.child.kill('SIGCONT');
  await addCard('Second');
  await product.kill();
});

afterEach(() => product.close());

const remove = (path) => (dataDir) => rmSync(join(dataDir, path), { recursive: true });
const empty = (path) => (dataDir) => writeFileSync(join(dataDir, path), '');
const putBack = (path, older) => (dataDir) => {
  remove(path)(dataDir);
  cpSync(join(older(), path), join(dataDir, path), { recursive: true });
};

/** The file of the table of cards, and of whatever else has the first card's title. */
const filesWithCard = (dataDir) =>
  readdirSync(join(dataDir, 'database/base'), { recursive: true })
    .map((name) => join('database/base', name))
    .filter((path) => statSync(join(dataDir, path)).isFile() && readFileSync(join(dataDir, path)).includes('"First"'));

it.each([
  ['an emptied pg_control', empty('database/global/pg_control'), 'pg_control is missing or cut short'],
  ['no PG_VERSION', remove('database/PG_VERSION'), 'PG_VERSION is missing'],
  ['no pg_wal', remove('database/pg_wal'), 'pg_wal is missing'],
  ['an older pg_wal', putBack('database/pg_wal', () => running), 'lacks its latest changes'],
  ['an older pg_control', putBack('database/global/pg_control', () => stopped), 'lacks its latest changes'],
  ['a copy from when it ran', putBack('database', () => running), 'lacks its latest changes'],
  ['a copy from when it was stopped', putBack('database', () => stopped), 'lacks its latest changes'],
  ['no folder', remove('database'), 'the folder is missing'],
  ["a table's file missing", (dataDir) => remove(filesWithCard(dataDir)[0])(dataDir), 'is missing or cut short'],
  ["a table's file emptied", (dataDir) => empty(filesWithCard(dataDir)[0])(dataDir), 'is missing or cut short'],
  [
    'a pg_control of nonsense',
    (dataDir) => writeFileSync(join(dataDir, 'database/global/pg_control'), Buffer.alloc(8192, 0xfe)),
    'incompatible with server',
  ],
])('refuses a database with %s, and says the way back', async (_, damage, cause) => {
  damage(inThisProcess(copyOf(latest)).dataDir);
  expect(await outcomeOfStart()).toMatch(new RegExp(`is damaged: .*${cause}[^]*parallax restore`));
  rmSync(product.dataDir, { recursive: true });
});

it('misses a file even in a folder from a version that kept no record of its progress', async () => {
  const { dataDir } = inThisProcess(copyOf(stopped));
  for (const path of ['database.progress', filesWithCard(dataDir)[0]]) remove(path)(dataDir);
  expect(await outcomeOfStart()).toMatch(/is damaged: base\/\d+\/\d+ is missing/);
});

it('opens a whole copy, and an older one when told to', async () => {
  const { dataDir } = await inThisProcess(copyOf(latest)).start();
  expect(await titles()).toEqual(['First', 'Second']);
  await product.stop();
  putBack('database', () => stopped)(dataDir);
  remove('database.progress')(dataDir);
  await product.start();
  expect(await titles()).toEqual(['First']);
});

it('names the latest snapshot, whose restore leads out of the damage', async () => {
  const { dataDir } = productIn(copyOf(stopped));
  const snapshot = join(dataDir, 'snapshots', '2027-01-01.backup');
  mkdirSync(join(dataDir, 'snapshots'));
  expect((await product.callCli('backup', snapshot)).code).toBe(0);
  empty('database/global/pg_control')(dataDir);
  expect(await outcomeOfStart()).toContain(`parallax restore ${snapshot}`);
  renameSync(join(dataDir, 'database'), join(dataDir, 'damaged'));
  expect((await product.callCli('restore', snapshot)).code).toBe(0);
  await inThisProcess(dataDir).start();
  expect(await titles()).toEqual(['First']);
});

it('never replaces a secret key that is empty or lost, until it is given a new one', async () => {
  const { dataDir } = productIn(copyOf(stopped));
  const file = join(dataDir, 'secret.key');
  writeFileSync(file, '');
  expect(await outcomeOfStart()).toMatch(/secret.key is empty[^]*Put your copy of the file back/);
  rmSync(file);
  expect(await outcomeOfStart()).toMatch(/secret.key is missing[^]*Put your copy of the file back/);
  expect(await product.cli('org', 'recover')).toMatchObject({ code: 1, stderr: expect.stringContaining('is missing') });
  expect(existsSync(file)).toBe(false);
  writeFileSync(file, 'a-new-secret-key-0123456789\n');
  await inThisProcess(dataDir).start();
  expect(await titles()).toEqual(['First']);
});

onLinux('confirms nothing and starts no agent while a sync fails, and goes on when it works again', async () => {
  const flag = join(scratchFolder(), 'fail');
  const started = join(scratchFolder(), 'started');
  const faulty = { FAIL_SYNC: flag, NODE_OPTIONS: `--require "${resolve('test/support/failing-sync.cjs')}"` };
  productIn(copyOf(stopped), faulty, 'up');
  product.writeConfig({ agents: [{ profile: 'touch', executor: 'command', command: ['touch', started] }] });
  await product.start();
  // A fault before it has announced itself would end the start.
  await eventually(() => expect(product.log).toContain(product.url));

  writeFileSync(flag, 'pg_wal');
  await expect(addCard('In doubt')).rejects.toMatchObject({ status: 500 });
  await eventually(async () =>
    expect(await product.http('GET', '/health')).toMatchObject({
      status: 503,
      body: { error: expect.stringContaining('EIO') },
    }),
  );
  writeFileSync(flag, 'runner/runs$');
  await eventually(async () => expect((await product.http('GET', '/health')).status).toBe(200));
  expect(await titles()).toContain('First');

  await product.api.createRun({ body: { agentProfile: 'touch', prompt: 'Go' } });
  await eventually(() => expect(product.log).toContain('waits for the journal: EIO'));
  expect(existsSync(started)).toBe(false);
  rmSync(flag);
  await eventually(() => expect(existsSync(started)).toBe(true));
});
