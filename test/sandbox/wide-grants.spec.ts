import { join } from 'node:path';
import { Isolation, outputOf } from '#runner/processes';
import { writeFiles } from '../support/files.js';
import { describeInSandbox } from '../support/sandbox.js';
import { scratchFolder } from '../support/storage.js';

describeInSandbox("Parallax's own files", () => {
  it.each(['cwd', 'read', 'write'])('stay hidden when the folder around them is given as %s', async (way) => {
    const folder = scratchFolder();
    writeFiles(folder, { 'data/secret.key': 'key\n', 'parallax.yaml': 'config\n', 'notes.txt': 'notes\n' });
    const isolation = new Isolation(join(folder, 'data'), true, [join(folder, 'parallax.yaml')]);
    const [cwd, config] = way === 'cwd' ? [folder, {}] : [scratchFolder(), { [way]: [folder] }];
    const launch = { runId: `wide-${way}`, cwd, env: { PATH: process.env.PATH } };
    const confinement = isolation.confinementOf({ ...launch, role: 'agent', name: 'coder', config, onRefusal() {} });
    const command = ['cat', ...['data/secret.key', 'parallax.yaml', 'notes.txt'].map((name) => join(folder, name))];
    expect(await outputOf({ ...launch, command, confinement }, new AbortController().signal)).toBe('notes\n');
  });
});
