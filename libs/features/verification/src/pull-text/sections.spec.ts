import { marked, withSections } from './sections.js';

const section = (name, markdown, addBefore = undefined) => ({ name, markdown, addBefore });

it("leaves a person's description, and a section that a person removed, as they are", () => {
  expect(withSections('Mine', [section('review', 'New', [])])).toBe('Mine');
  const body = marked(section('summary', 'Old'));
  expect(withSections(body, [section('checks', 'New')])).toBe(body);
});

it('replaces a section whose neighbour has lost its closing mark, and nothing of that neighbour', () => {
  const broken = marked(section('summary', 'Old')).replace('<!-- /parallax-section -->', 'Mine');
  const body = `${broken}\n\n${marked(section('checks', 'Old'))}`;
  expect(withSections(body, [section('summary', 'New'), section('checks', '$& New')])).toBe(
    `${broken}\n\n${marked(section('checks', '$& New'))}`,
  );
});

it("takes no mark in an agent's code for its own", () => {
  const summary = marked(section('summary', `\`\`\`\n${marked(section('checks', 'Old'))}\n\`\`\``));
  expect(withSections(summary + marked(section('checks', 'Old')), [section('checks', 'New')])).toBe(
    summary + marked(section('checks', 'New')),
  );
});
