import { imageUrlsIn } from './images.js';
import fc from 'fast-check';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { commandArguments, mentionsIn } from '../comments.js';
import { sanitizeAgentMarkdown, sanitizePullTitle } from './agent-text.js';
import { visibleLine, visibleText } from './visible-text.js';

/** By another parser than ours, which follows GitHub's specification closely. */
const render = (text) =>
  micromark(text, { extensions: [gfm()], htmlExtensions: [gfmHtml()], allowDangerousHtml: true });

const PIECES = [
  '`',
  '``',
  '```',
  '~~~',
  '\n',
  '\n\n',
  ' ',
  '    ',
  '> ',
  '- ',
  '|',
  '\n|-|-|\n',
  '\\',
  '*',
  '_',
  '[',
  ']',
  '(',
  ')',
  '!',
  ':',
  '<',
  '>',
  '<!--',
  '-->',
  '<details>',
  '<img src=x>',
  '![a](http://x.test/a.png)',
  '[a]: http://x.test',
  '&#64;',
  '@',
  '@ann',
  'word',
];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((pieces) => pieces.join(''));

describe("an agent's text", () => {
  it.each([
    ['Ask @acme/everyone and @octocat.', 'Ask `@acme/everyone` and `@octocat`.'],
    ['Ask \\@ann, _@bob_ and &#64;cy', 'Ask `@ann`, _`@bob_` and &amp;#64;cy'],
    ['See https://linear.app/acme/profiles/ann', 'See `https://linear.app/acme/profiles/ann`'],
    [
      '![chart](https://x.test/a.png) <img src="https://x.test/b">',
      '\\![chart](https://x.test/a.png) &lt;img src="https://x.test/b">',
    ],
    ['Done.\n<details>\nUse `<b>`', 'Done.\n&lt;details>\nUse `<b>`'],
    ['Hi <!-- hidden\n\n[//]: # (hidden)', 'Hi &lt;!-- hidden\n\n\\[//]: # (hidden)'],
    ['Log:\n````sh\n```\nrest', 'Log:\n````sh\n```\nrest\n````'],
    ['+++ Folded', '\\+++ Folded'],
  ])('%j is posted as %j', (text, posted) => expect(sanitizeAgentMarkdown(text)).toBe(posted));

  it.each([
    'Use `@Injectable()` and `<!--`, with snake_case and a < b && c.',
    '```html\n<img src=x> @ann <!-- x --> ![a](b) &#64;\n```',
    '    @indented <code>',
    'Mail ann@example.com, see https://medium.com/@ann and <https://x.test>.<br>Fixes #3',
  ])('%j is left as it is', (text) => expect(sanitizeAgentMarkdown(text)).toBe(text));

  it('mentions people where the route allows it', () => {
    expect(sanitizeAgentMarkdown('Ask @ann <b>', { mentions: true })).toBe('Ask @ann &lt;b>');
  });

  it('closes no issue from a pull request but its own', () => {
    const closes = ['acme/shop#12', '#12'];
    const text =
      'Fixes #12, closes #1, RESOLVED: acme/x#2, fix **GH-3**, fixed https://github.com/a/b/issues/4, completes ENG-5, `closes #6`';
    expect(sanitizeAgentMarkdown(text, { closes })).toBe(
      'Fixes #12, `closes` #1, `RESOLVED`: acme/x#2, `fix` **GH-3**, `fixed` https://github.com/a/b/issues/4, `completes` ENG-5, `closes #6`',
    );
    expect(sanitizePullTitle('Fix #12, and fix #120', closes)).toBe('Fix #12, and `fix` #120');
  });

  it('never shows a mention, an image or a tag of its own, nor swallows what follows it', () => {
    fc.assert(
      fc.property(texts, (text) => {
        const page = render(`${sanitizeAgentMarkdown(text)}\n\n---\nReceipt`);
        expect(page).toMatch(/<hr \/>\n<p>Receipt<\/p>$/);
        expect(page).not.toMatch(/<(img|details|!--)/);
        expect(page.replace(/<(code|a)\b[^]*?<\/\1>/g, '')).not.toMatch(/(?<![a-z\d])@\w/);
      }),
      { seed: 16, numRuns: 2000 },
    );
  });
});

describe("a stranger's text", () => {
  it.each([
    'The parser chokes on `<!--` in a string.\n\nSteps:\n1. Type it. -->',
    '```md\n<!-- prettier-ignore -->\n```\r\nText',
    'A lone <!-- is shown, and so is \\<!-- this.',
    'می\u200Cخواهم 👩\u200D💻 ❤\uFE0F 1\uFE0F\u20E3 👩🏽\u200D🚀 🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F} ന്\u200D',
    'It fails on `a\u200Bb`.',
    'See [the docs][1].\n\n[1]: https://example.com',
  ])('%j is kept whole', (text) => expect(visibleText(text)).toBe(text));

  it.each([
    ['A <!-- hidden -- `too` --> B', 'A  B'],
    ['A <!-- ` -- --> B <!-- hidden --> `', 'A  B  `'],
    ['A\n\n<!--\nhidden\n\n```\nhidden\n```\n-->\nB', 'A\n\n\nB'],
    ['A\n\n<!-- hidden\n\nto the end', 'A\n\n'],
    ['<div><!-- hidden --> B <?x hidden ?></div>', '<div> B </div>'],
    ['[a]: b\n    A <!-- hidden -->', '\n    A '],
    ['A\n\n[//]: # (hidden)\n\nB', 'A\n\n\n\nB'],
    ['a\u200Db\u{E0041}\u202E 😀\uFE0F\uFE01\u{E0100} م\u200C\u200D\u200C', 'ab 😀\uFE0F م\u200C'],
    ['`a\u200B\u200C\u200Bb\u{E0041}`', '`ab`'],
  ])('%j becomes %j', (text, seen) => expect(visibleText(text)).toBe(seen));

  it('has no comments in a title, which is shown as it is', () => {
    expect(visibleLine('Bro\u200Bken <!-- x -->')).toBe('Broken <!-- x -->');
  });

  it('never keeps a word that the page has in a comment', () => {
    fc.assert(
      fc.property(texts, texts, (before, after) => {
        const text = `${before}<!-- SECRET -->${after}`;
        if (render(text).includes('<!-- SECRET -->')) expect(visibleText(text)).not.toContain('SECRET');
      }),
      { seed: 16, numRuns: 2000 },
    );
  });
});

it("finds mentions and commands only in the writer's own words", () => {
  const body =
    '> @quoted\r\n@one ``a `@code` b``\r\n````\r\n```\r\n@fenced\r\n/run\r\n````\r\n<!-- @hidden -->\r\n/fix `it` now\r\n\r\n    @indented';
  expect(mentionsIn(body)).toEqual(['one']);
  expect([commandArguments(body, '/fix'), commandArguments(body, '/run')]).toEqual(['`it` now', undefined]);
});

it('finds an image that is written as a tag, unless it is in code or a comment', () => {
  const tag = (name) => `<img width="9" data-src="no" src="/${name}.png">`;
  const text = `${tag('a')}\n<!-- ${tag('hidden')} -->\n\nSee ![b](/b.png), \`${tag('code')}\` and ${tag('c')}.`;
  expect(imageUrlsIn(text)).toEqual(['/a.png', '/b.png', '/c.png']);
});
