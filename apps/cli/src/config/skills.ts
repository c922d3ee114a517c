import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { localUrlOf, packagePath, readEnvironment, readRunnerLogin, readSettings } from '#platform/config';
import { suggest } from '#rules';
import { Output } from '../client/output.js';
import { toolsAdvice } from '../finders/hermes-advice.js';
import { findHermesProfiles, hermesHome } from '../finders/hermes-install.js';

export interface InstallOptions {
  profile: string;
  hermesHome?: string;
  force?: boolean;
  json?: boolean;
}

function shippedSkills(): { name: string; text: string }[] {
  const folder = packagePath('skills');
  return readdirSync(folder).map((name) => ({ name, text: readFileSync(join(folder, name, 'SKILL.md'), 'utf8') }));
}

export function listSkills({ json }: { json?: boolean }): void {
  const out = new Output(json);
  const skills = shippedSkills().map(({ name, text }) => ({
    name,
    description: /^description: (.*)$/m.exec(text)?.[1],
  }));
  out.result({ skills }, () =>
    out.table(skills, [
      ['skill', ({ name }) => name],
      ['description', ({ description }) => description],
    ]),
  );
}

/** Hermes edits its own skills, so one that differs is replaced only by force. Nothing is written before all is checked. */
export function installSkills(names: string[], options: InstallOptions): void {
  const home = hermesHome(options.hermesHome, process.env);
  const profiles = findHermesProfiles(home);
  const profile = profiles.find(({ name }) => name === options.profile);
  if (!profile) {
    const profileNames = profiles.map(({ name }) => name);
    const hint = suggest(options.profile, profileNames) || ' If Hermes is elsewhere, give --hermes-home.';
    throw new Error(`${home} has no profile "${options.profile}".${hint}`);
  }
  const shipped = shippedSkills();
  const known = shipped.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`There is no skill "${unknown}". Choose from ${known.join(', ')}.`);

  const chosen = shipped
    .filter(({ name }) => !names.length || names.includes(name))
    .map((skill) => ({ ...skill, file: join(profile.folder, 'skills', skill.name, 'SKILL.md') }));
  const changed = chosen.find(({ file, text }) => existsSync(file) && readFileSync(file, 'utf8') !== text);
  if (changed && !options.force) throw new Error(`${changed.file} differs from this version's. --force replaces it.`);
  for (const { file, text } of chosen) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  const installed = chosen.map(({ file }) => file);
  new Output(options.json).result({ installed }, () => [
    installed.map((file) => `Installed ${file}`).join('\n'),
    ...(profile.tools === 'command' ? [] : [`The skills need Parallax's tools. ${toolsAdvice(profile, serverUrl())}`]),
  ]);
}

function serverUrl(): string {
  const settings = readSettings(readEnvironment());
  return readRunnerLogin(settings.dataDir)?.apiUrl ?? localUrlOf(settings);
}
