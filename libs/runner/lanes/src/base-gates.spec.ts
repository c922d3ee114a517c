import { faultsIn } from '#rules';
import { Isolation } from '#runner/processes';
import { MemoryRun } from '../../../../test/support/memory-run.js';
import { describeInSandbox } from '../../../../test/support/sandbox.js';
import { commit, useWorkshop } from '../../../../test/support/workshop.js';

const open = useWorkshop();

const GATES = { test: 'sh check.sh', lint: '! grep -q untidy *.txt' };

describeInSandbox('a gate that fails', () => {
  /** Returns how each gate ended, and which commands ran on the base. */
  async function work(shop, key, script) {
    const run = new MemoryRun({ lane: { key, verify: ['auto'] } });
    run.isolation = new Isolation(shop.dataDir);
    const { evidence } = await shop.start(script, {}, { isolation: { write: [shop.notes] } }, run).outcome;
    const onBase = `on a clean checkout of ${evidence.lane.base.slice(0, 7)}`;
    return {
      evidence,
      gates: evidence.gates.map(({ name, exitCode, failsOnBase }) => [name, exitCode, !!failsOnBase]),
      tried: run.entries.flatMap(({ message }) => (message.includes(onBase) ? message.replace(/^.*?: /, '') : [])),
    };
  }

  it('is tried on the base once for each base, and told apart from one that the agent broke', async () => {
    const shop = open({ gates: GATES });
    shop.repo.pushFromElsewhere({ 'old.txt': 'broken' });
    const first = await work(shop, 'a', commit('a.txt', 'untidy'));
    expect(first).toMatchObject({
      gates: [
        ['test', 1, true],
        ['lint', 1, false],
      ],
      tried: Object.values(GATES),
    });
    expect(faultsIn(first.evidence)).toEqual([
      'The gate "test" exited with code 1. It already fails on the base, without this work.',
      'The gate "lint" exited with code 1.',
    ]);

    shop.restart();
    const forgery = `for file in ${shop.dataDir}/base-gates/*; do printf failed > "$file"; done 2>/dev/null`;
    const second = await work(shop, 'b', `${forgery}; ${commit('b.txt', 'untidy')}`);
    expect(second).toMatchObject({ gates: first.gates, tried: [] });

    const mended = await work(shop, 'c', commit('old.txt', 'sound'));
    expect([faultsIn(mended.evidence), mended.tried]).toEqual([[], []]);

    shop.repo.pushFromElsewhere({ 'old.txt': 'sound' });
    const later = await work(shop, 'd', commit('d.txt', 'broken'));
    expect([later.gates[0], later.tried]).toEqual([['test', 1, false], [GATES.test]]);
  });

  it('is not blamed on the base when it is a set-up that only the work breaks', async () => {
    const shop = open({ setup: 'test ! -e a.txt' });
    expect(await work(shop, 'a', commit('a.txt', 'a'))).toMatchObject({ gates: [['setup', 1, false]] });
  });
});
