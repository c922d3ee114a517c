import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { explainFailure } from '#runner/processes';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { Product } from '../support/product.js';
import { CONFINED } from '../support/sandbox.js';
import { scratchFolder } from '../support/storage.js';

const onLinux = process.platform === 'linux' ? it : it.skip;

onLinux('keeps a run queued with the fix while there is no sandbox, and runs it once the config opts out', async () => {
  const programs = scratchFolder();
  const mark = join(scratchFolder(), 'ran');
  const agent = { profile: 'script', executor: 'command', command: ['/bin/sh', '-c', `: > ${mark}`] };
  const product = await Product.start({ config: { agents: [agent] }, env: { ...CONFINED, PATH: programs } });
  try {
    const { card } = await product.api.createCard({ body: { title: 'Go', assignee: { agent: 'script' } } });
    const runLike = (shape) =>
      eventually(async () => expect((await product.api.listRuns()).runs).toMatchObject([shape]));
    await runLike({
      status: 'queued',
      statusReason: expect.stringMatching(/needs bubblewrap and socat\. Run: .*bubblewrap socat$/),
    });
    expect((await product.callCli('status')).stdout).toMatch(
      /script +command +waiting[^]*queued run[^]*needs bubblewrap and socat\. Run: /i,
    );
    expect((await product.api.getCard({ path: { id: String(card.number) } })).card).toMatchObject({
      activity: 'waiting',
      reason: expect.stringContaining('needs bubblewrap and socat'),
    });

    writeFiles(programs, {
      bwrap: '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1',
      socat: '',
      which: '#!/bin/sh\necho "$1"',
    });
    for (const name of ['bwrap', 'socat', 'which']) chmodSync(join(programs, name), 0o755);
    await runLike({
      status: 'queued',
      statusReason: expect.stringContaining('The sandbox cannot start: bwrap: No permissions'),
    });
    expect(existsSync(mark)).toBe(false);

    product.writeConfig({ agents: [{ ...agent, isolation: 'none' }] });
    await product.callCli('reload');
    await runLike({ status: 'completed' });
    expect(existsSync(mark)).toBe(true);
  } finally {
    await product.kill();
  }
});

it.each([
  [{ isInContainer: true }, /docker run --security-opt seccomp=unconfined/],
  [{ isRestrictedByAppArmor: true }, /kernel.apparmor_restrict_unprivileged_userns=0/],
  [{}, /user.max_user_namespaces/],
])('names one fix for %j', (symptoms, fix) => {
  expect(explainFailure({ said: 'bwrap: denied', ...symptoms }).fix).toMatch(fix);
});
