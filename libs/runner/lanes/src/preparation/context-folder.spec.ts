import { existsSync } from 'node:fs';
import { CONTEXT_LIMITS, contextFileSchema, fitContextFiles } from '#rules';
import { Isolation } from '#runner/processes';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { hasSandbox } from '../../../../../test/support/sandbox.js';
import { commit, useWorkshop } from '../../../../../test/support/workshop.js';

const open = useWorkshop();
const file = (name, text = 'text') => ({ name, about: `About ${name}.`, text });
const LOOK = `echo "$PARALLAX_CONTEXT" > "$NOTES/folder"; (cd "$PARALLAX_CONTEXT" && grep -r '' . | sort) > "$NOTES/seen"`;

function work(shop, script, contextFiles) {
  const run = new MemoryRun({ lane: { key: 'a' }, contextFiles });
  run.secrets = ['hunter2hunter2'];
  run.isolation = new Isolation(shop.dataDir, hasSandbox);
  return shop.start(script, undefined, hasSandbox ? { isolation: { write: [shop.notes] } } : {}, run).outcome;
}

describe('the context folder', () => {
  it('holds the files of this run alone, outside the checkout, and goes with the run', async () => {
    const shop = open();
    const files = [file('review.md', 'Rename it.'), file('ci.log', 'token hunter2hunter2')];
    const { evidence } = await work(shop, `${LOOK}; ${commit('a.txt', 'a')}`, files);
    expect(shop.note('seen')).toMatch(/^\.\/ci\.log:token (?!hunter2).+\n\.\/review\.md:Rename it\.$/);
    expect(shop.note('prompt')).toContain(`${shop.note('folder')} ($PARALLAX_CONTEXT)`);
    expect(shop.note('prompt')).toContain('- review.md: About review.md.');
    expect(evidence.diff.files.map(({ path }) => path)).toEqual(['a.txt']);
    expect(existsSync(shop.note('folder'))).toBe(false);

    await work(shop, `${LOOK}; test -d "$PARALLAX_CONTEXT" && echo yes > "$NOTES/exists"`, undefined);
    expect([shop.note('seen'), shop.note('exists')]).toEqual(['', 'yes']);
    expect(shop.note('prompt')).not.toContain('PARALLAX_CONTEXT');
  });

  it('gets safe and distinct names', () => {
    const fitted = fitContextFiles(
      ['../Test (Linux).log', 'test linux .log', '...', 'a'.repeat(300)].map((name) => file(name)),
    );
    expect(fitted.map(({ name }) => name)).toEqual(['test-linux-.log', 'test-linux--2.log', 'file', 'a'.repeat(100)]);
    for (const each of fitted) contextFileSchema.parse(each);
  });

  it('keeps both ends of a long text, and names the files that found no room', () => {
    const long = `start${'x'.repeat(CONTEXT_LIMITS.charactersEach)}end`;
    const fitted = fitContextFiles([...'abcdefg'].map((name) => file(name, long)));
    expect(fitted.map(({ name }) => name)).toEqual([...'abcde', 'left-out.txt']);
    expect(fitted[0].text).toMatch(/^startx+\n\n\[108 characters are left out here\.]\n\nx+end$/);
    expect(fitted.at(-1).text).toBe('f\ng');
  });
});
