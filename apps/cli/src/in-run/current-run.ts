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

/** On untrusted work only the sandbox's proxy reaches Parallax, and Node 20's `fetch` ignores `HTTP_PROXY`. */
export async function useSandboxProxy(): Promise<void> {
  if (!process.env.PARALLAX_CONFINED || !process.env.HTTP_PROXY) return;
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  // Undici warns that its proxy agent is experimental, which would end up in the run's transcript.
  process.removeAllListeners('warning');
  setGlobalDispatcher(new EnvHttpProxyAgent());
}

/** Throws unless a verb that acts on this machine may be used in a run. Those allowed use no login and no data folder. */
export function assertAllowedInRun(verb: string, { demo, file }: { demo?: boolean; file?: string }): void {
  if (['schema', 'mcp', 'skills list'].includes(verb) || (verb === 'validate' && file) || (verb === 'up' && demo))
    return;
  throw new Error(`"${verb}" is refused inside a run: it acts on this machine's Parallax, which only a person may do.`);
}
