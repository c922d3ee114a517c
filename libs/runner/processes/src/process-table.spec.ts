import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { processTable, psTable } from './process-table.js';

it.each([
  ["this system's table", processTable],
  ...(existsSync('/bin/ps') ? [['ps, for where there is no /proc,', psTable]] : []),
])('%s tells of a process and its environment', async (_name, table) => {
  const mark = randomUUID();
  const child = spawn('sleep', ['600'], { detached: true, env: { PATH: process.env.PATH, MARK: mark } });
  const { pid } = child;
  try {
    const facts = { pid, parent: process.pid, group: pid, isZombie: false, birth: expect.stringMatching(/\d/) };
    expect(await table.find(pid)).toEqual(facts);
    expect(await table.list()).toContainEqual(facts);
    expect(await table.withVariable(`MARK=${mark}`)).toEqual([pid]);
    expect(await table.withVariable(`MARK=${mark.slice(0, -1)}`)).toEqual([]);
  } finally {
    child.kill('SIGKILL');
  }
});
