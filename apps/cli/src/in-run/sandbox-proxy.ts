/** On a stranger's work the sandbox's proxy is the only way to Parallax, and Node 20's `fetch` ignores `HTTP_PROXY`. */
export async function useSandboxProxy(): Promise<void> {
  if (!process.env.PARALLAX_CONFINED || !process.env.HTTP_PROXY) return;
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  // The agent warns that it is experimental, which would end up in the run's transcript.
  process.removeAllListeners('warning');
  setGlobalDispatcher(new EnvHttpProxyAgent());
}
