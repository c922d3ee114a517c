/** Where a server that listens there is reached from its own machine. */
export function localUrlOf({ host, port }: { host: string; port: number }): string {
  const address = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return `http://${address.includes(':') ? `[${address}]` : address}:${port}`;
}
