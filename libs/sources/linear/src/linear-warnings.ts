import type { LinearApi } from './linear-api.js';
import { OAUTH_LAPSES, USE_API_KEY } from './linear-errors.js';
import { markersToMakeByHand } from './linear-labels.js';
import { isOauthToken } from './linear-project.js';

/** Warns of settings that work now and will fail later, when nobody may be watching. */
export async function linearWarnings(api: LinearApi) {
  const { token, filters } = api.project;
  const warnings = isOauthToken(token) ? [{ detail: OAUTH_LAPSES, fix: USE_API_KEY }] : [];
  const markers = await markersToMakeByHand(api);
  if (markers.length) {
    warnings.push({
      detail: `Only owners of the team ${filters.team} may make labels, so markers fail unless the token is an owner's.`,
      fix: `Have an owner make these labels in Linear: ${markers.join(', ')}.`,
    });
  }
  return warnings;
}
