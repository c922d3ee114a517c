import type { Command } from 'commander';

export function mcpVerb(program: Command): void {
  program
    .command('mcp')
    .description("offer an agent's tools on stdio, with the key in PARALLAX_AGENT_KEY; Hermes starts this itself")
    .option('--server <url>', "the server's address", 'http://127.0.0.1:9370')
    .action(async ({ server }: { server: string }) => (await import('../../serve/mcp.js')).serveMcp(server));
}
