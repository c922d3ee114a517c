import type { Dialect } from './dialect.js';
import type { Gateway, Reply } from './gateway.js';
import { modelListSchema } from './wire.js';

export interface ModelChoice {
  /** What to send as the run's `model`. */
  asked?: string;
  /** The model behind an alias. A continued session goes on naming its first model, so it cannot tell us. */
  served?: string;
}

/** Dialect A accepts any `model` and then ignores it, unless it is an alias. So only an alias is sent there. */
export async function chooseModel(
  gateway: Gateway,
  dialect: Dialect,
  model: string | null,
  signal: AbortSignal,
): Promise<ModelChoice | { refusal: string } | Reply> {
  if (model === null || dialect.takesAnyModel) return { asked: model ?? undefined };
  const reply = await gateway.call('/v1/models', { signal });
  const listed = modelListSchema.safeParse(reply.json).data?.data;
  if (!listed) return reply;

  const aliases = listed.slice(1);
  const alias = aliases.find(({ id }) => id === model) ?? aliases.find(({ root }) => root === model);
  if (alias) return { asked: alias.id, served: alias.root };
  const known = aliases.length ? `only ${aliases.map(({ id }) => id).join(', ')}` : 'none';
  return {
    refusal:
      `This Hermes would ignore the model "${model}": it switches models only by alias, and has ${known}. ` +
      "Add one under platforms.api_server.extra.model_routes in the profile's config.yaml and restart its gateway, " +
      'or take the model out of the route.',
  };
}
