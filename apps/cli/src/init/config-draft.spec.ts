import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { descriptionOf } from '#descriptions';
import { readSavedVariables } from '#platform/config';
import { writeFiles } from '../../../../test/support/files.js';
import { scratchFolder } from '../../../../test/support/storage.js';
import { ConfigDraft } from './config-draft.js';

function edited(text, edit, { saved = '', shell = {} } = {}) {
  const dataDir = writeFiles(scratchFolder(), { 'parallax.yaml': text, 'parallax.env': saved });
  const draft = new ConfigDraft(join(dataDir, 'parallax.yaml'), dataDir, { PARALLAX_DATA_DIR: dataDir, ...shell });
  edit(draft);
  draft.save();
  return { text: readFileSync(draft.path, 'utf8'), variables: readSavedVariables(dataDir) };
}

const addAgent = (draft) => draft.add('agents', { profile: 'b' });

it.each([
  [
    'comments',
    '# Top\n\nagents:\n  # First\n  - { profile: a } # mine\n\n# Below\nroutes: []\n',
    '# Top\n\nagents:\n  # First\n  - { profile: a } # mine\n  - profile: b\n\n# Below\nroutes: []\n',
  ],
  ['only a comment', '# Later\n', '# Later\n\nagents:\n  - profile: b\n'],
  ['an empty section', 'agents: # none yet\nroutes: []\n', 'agents:\n  # none yet\n  - profile: b\nroutes: []\n'],
  ['an empty list', 'agents: []', 'agents:\n  - profile: b\n'],
  [
    'a BOM, CRLF and no indent',
    '\uFEFFagents:\r\n- profile: a\r\n',
    '\uFEFFagents:\r\n- profile: a\r\n- profile: b\r\n',
  ],
  ['JSON', '{\n\t"agents": []\n}', '{\n\t"agents": [\n\t\t{\n\t\t\t"profile": "b"\n\t\t}\n\t]\n}\n'],
])('adds to a file with %s, in its own manner', (_, before, after) => {
  expect(edited(before, addAgent).text).toBe(after);
});

it('leaves a file that needs no change byte for byte', () => {
  const text = 'agents:   [ {profile:  a} ]';
  expect(edited(text, (draft) => draft.set('agents', 0, 'profile', 'a')).text).toBe(text);
});

it('refuses to change a value that another entry shares through an anchor', () => {
  const text = 'agents:\n  - { apiKey: &key old }\n  - { apiKey: *key }\n';
  expect(() => edited(text, (draft) => draft.set('agents', 0, 'apiKey', 'new'))).toThrow(/anchor/);
});

describe('a new secret', () => {
  const replace = (draft) => draft.replaceSecret('agents', 0, 'apiKey', 'KEY', 'new');
  const ONE = 'agents:\n  - apiKey: ${KEY}\n';

  it('replaces the old one in its variable', () => {
    expect(edited(ONE, replace, { saved: 'KEY=old' })).toEqual({ text: ONE, variables: { KEY: 'new' } });
  });

  it('gets another variable when a second entry needs the old one', () => {
    expect(edited(`${ONE}  - apiKey: \${KEY}\n`, replace, { saved: 'KEY=old' })).toEqual({
      text: 'agents:\n  - apiKey: ${KEY_2}\n  - apiKey: ${KEY}\n',
      variables: { KEY: 'old', KEY_2: 'new' },
    });
  });

  it("gets another variable when the shell's value would win", () => {
    expect(edited(ONE, replace, { shell: { KEY: 'old' } }).variables).toEqual({ KEY_2: 'new' });
  });
});

it.each([
  'acme/shop',
  'https://github.com/acme/shop/',
  'github.com/acme/shop/issues/4',
  'git@github.com:acme/shop.git',
])('takes %s for a repository', (typed) => {
  expect(descriptionOf('github').watching.parse(typed).filters).toEqual({ owner: 'acme', repo: 'shop' });
});
