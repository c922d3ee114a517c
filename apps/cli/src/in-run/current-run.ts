export interface CurrentRun {
  /** The run's own key. A run that no server knows, such as the smoke test of `preflight`, has none. */
  key: string | undefined;
  serverUrl: string | undefined;
  /** A person's key that the operator put in this process's `env`. No child of a runner inherits one. */
  givenKey: string | undefined;
}

const variable = (name: string) => process.env[name]?.trim() || undefined;

/** The run that this process belongs to, as its agent, `setup` or gate. It is known from the environment alone. */
export function currentRun(): CurrentRun | undefined {
  const key = variable('PARALLAX_RUN_KEY');
  if (!key && !variable('PARALLAX_RUN_ID')) return undefined;
  const given = variable('PARALLAX_API_KEY');
  const serverUrl = variable('PARALLAX_SERVER_URL');
  return given && /^prx_(run|agt)_/.test(given)
    ? { key: key ?? given, serverUrl, givenKey: undefined }
    : { key, serverUrl, givenKey: given };
}
