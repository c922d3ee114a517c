import { readFileSync } from 'node:fs';
import { millisecondsOf, repeat } from '../statistics.js';
import { ON_TWO_STORES, worstOf } from '../stores/two-stores.js';

const DOCUMENT = new URL('../../libs/sdk/openapi.json', import.meta.url);

/** Values for query parameters by name: one that is there, and where it matters one that nothing has. */
const valuesFor = ({ samples, world }) => ({
  ref: [samples.ref],
  repo: [world.repo.fullName],
  q: ['checkout', 'w4242', '"the basket"'],
  search: ['checkout', 'absent'],
  agentProfile: [world.agents[0], world.spareAgent, 'absent'],
  agent: ['absent'],
  routeId: [world.agents[0], 'absent'],
  projectId: [samples.projects, 'absent'],
  runId: [samples.runs],
  webhookId: [samples.webhooks],
  workflowId: [samples.workflows],
  label: ['area-1', 'absent'],
  type: ['run.failed', 'gate.rejected'],
  keyId: ['absent'],
  action: ['absent'],
  subjectId: ['absent'],
});

/** The operation with what it requires, and then with each value of each of its filters in turn. */
function urlsOf(store, path, { parameters = [] }) {
  const known = valuesFor(store);
  const valuesOf = ({ name, schema }) => schema.enum ?? known[name] ?? [];
  const inQuery = parameters.filter((parameter) => parameter.in === 'query');
  const required = inQuery.filter((parameter) => parameter.required);
  const filled = path.replace(/([\w-]+)\/\{\w+\}/g, (whole, list) =>
    store.samples[list] ? `${list}/${store.samples[list]}` : whole,
  );
  if (filled.includes('{') || required.some((parameter) => !valuesOf(parameter).length)) return [];
  const base = Object.fromEntries(required.map((parameter) => [parameter.name, valuesOf(parameter)[0]]));
  const filtered = inQuery.flatMap((parameter) => valuesOf(parameter).map((value) => ({ [parameter.name]: value })));
  const queries = [{}, ...filtered].map((filter) => String(new URLSearchParams({ ...base, ...filter })));
  return [...new Set(queries)].map((query) => (query ? `${filled}?${query}` : filled));
}

/** Resolves to nothing if the call is refused. The first call is not timed, since it prepares the statements. */
async function timeRead({ url: base, key }, url, tries) {
  const read = async () => {
    const response = await fetch(base + url, { headers: { authorization: `Bearer ${key}` } });
    const body = await response.text();
    if (response.status >= 500) throw new Error(`${url} answered ${response.status}: ${body}`);
    return response.ok;
  };
  return (await read()) ? Math.min(...(await repeat(tries, () => millisecondsOf(read)))) : undefined;
}

/** Every read of the OpenAPI document, each under the filter that is slowest on the large store. */
export const storeApi = {
  name: 'store-api',
  ...ON_TWO_STORES,
  async take({ small, large, options: { tries } }) {
    const [timings, skipped] = [[], []];
    for (const [path, { get: operation }] of Object.entries(JSON.parse(readFileSync(DOCUMENT, 'utf8')).paths)) {
      if (!operation) continue;
      if (!operation.responses[200]?.content?.['application/json']) {
        skipped.push(`${path} (a stream or a file)`);
        continue;
      }
      const [onSmall, onLarge] = [small, large].map((store) => urlsOf(store, path, operation));
      const variants = [];
      for (const [index, url] of onLarge.entries()) {
        const name = path + (/\?.*/.exec(url) ?? '');
        const timing = {
          name,
          small: await timeRead(small, onSmall[index], tries),
          large: await timeRead(large, url, tries),
        };
        if (timing.small && timing.large) variants.push(timing);
      }
      if (variants.length) timings.push(variants.sort((a, b) => b.large - a.large)[0]);
      else skipped.push(`${path} (${onLarge.length ? 'refused' : 'no sample for a parameter'})`);
    }
    console.error(`  Skipped: ${skipped.join(', ')}`);
    return [
      ...worstOf('API', timings),
      { label: 'Reads of the API that were timed', value: timings.length },
      { label: 'Reads of the API that were skipped', value: skipped.length },
    ];
  },
};
