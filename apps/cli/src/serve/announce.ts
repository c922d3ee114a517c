import type { Server } from '#apps/server';
import type { ConfigFile, Settings } from '#config';

export async function announce(
  _settings: Settings,
  server: Server,
  _file?: ConfigFile,
  _agents?: { profile: string }[],
) {
  console.log(`Parallax is up at ${server.publicUrl}`, await server.overview());
}
