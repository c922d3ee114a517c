/** Git's config by name. Of a name that is set several times, the last value counts. */
export type Settings = ReadonlyMap<string, string>;

/** Reads the output of `git config -z --list`. */
export function parseSettings(output: string): Settings {
  const entries = output.split('\0').filter(Boolean);
  return new Map(
    entries.map((entry) => {
      const [name = '', ...lines] = entry.split('\n');
      return [name, lines.length ? lines.join('\n') : 'true'];
    }),
  );
}

/** The variables that give one git call these settings, over those of every config file. */
export function withSettings(settings: [name: string, value: string][]): Record<string, string> {
  const env: Record<string, string> = { GIT_CONFIG_COUNT: String(settings.length) };
  settings.forEach(([name, value], index) => {
    env[`GIT_CONFIG_KEY_${index}`] = name;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  });
  return env;
}
