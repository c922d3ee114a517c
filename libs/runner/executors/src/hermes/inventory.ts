import type { z } from 'zod';
import type { AgentInventory } from '../executor.js';
import type { Gateway } from './gateway.js';
import { modelOptionsSchema, namedListSchema, sessionListSchema } from './wire.js';

/** Each part is best effort: some builds lack a route, and some always fail to list their skills. */
export async function readInventory(gateway: Gateway, signal: AbortSignal): Promise<AgentInventory> {
  const read = async <Schema extends z.ZodType>(path: string, schema: Schema) => {
    const { status, json } = await gateway.call(path, { signal });
    return status === 200 ? schema.safeParse(json).data : undefined;
  };
  const enabledIn = async (path: string) =>
    (await read(path, namedListSchema))?.data.filter(({ enabled }) => enabled !== false).map(({ name }) => name);

  // `/v1/models` and the capabilities name an alias, never the model.
  const configured = await read('/api/model/options', modelOptionsSchema);
  const model =
    configured?.model || (await read('/api/sessions?limit=1&source=api_server', sessionListSchema))?.data[0]?.model;
  return {
    model: model || undefined,
    provider: configured?.provider || undefined,
    toolsets: await enabledIn('/v1/toolsets'),
    skills: await enabledIn('/v1/skills'),
  };
}
