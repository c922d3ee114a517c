/** Git's config by name. Of a name that is set several times, the last value counts. */
export type Settings = ReadonlyMap<string, string>;

/** Reads the output of `git config -z --list`, with every value of a name that is set several times. */
export function listSettings(output: string): [name: string, value: string][] {
  const entries = output.split('\0').filter(Boolean);
  return entries.map((entry) => {
    const [name = '', ...lines] = entry.split('\n');
    return [name, lines.length ? lines.join('\n') : 'true'];
  });
}

export const parseSettings = (output: string): Settings => new Map(listSettings(output));

/** The variables that give one git call these settings, over those of every config file. */
export function withSettings(settings: [name: string, value: string][]): Record<string, string> {
  const env: Record<string, string> = { GIT_CONFIG_COUNT: String(settings.length) };
  settings.forEach(([name, value], index) => {
    env[`GIT_CONFIG_KEY_${index}`] = name;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  });
  return env;
}
