import { DialectProbe, OTHER_PROFILE } from './dialect.js';
import { Gateway } from './gateway.js';
import { isPrefixIgnored, readHealth, splitProfileUrl } from './listener.js';
import { chooseModel } from './model-choice.js';
import { modelListSchema } from './wire.js';

const ANSWER_WITHIN_MS = 10_000;

export interface HermesAddress {
  baseUrl: string;
  apiKey: string;
}

export type HermesTrouble = 'down' | 'not_hermes' | 'unserved' | 'wrong_key' | 'other_profile';

export type HermesDiagnosis =
  { kind: 'ready'; version: string | undefined; dialect: 'A' | 'B' | 'C' } | { kind: HermesTrouble; problem: string };

/** How named profiles are meant to be served: each by a gateway of its own up to 0.20, and all by one from 0.21 on. */
export type HermesLayout = 'separate' | 'shared';

async function diagnoseListener(baseUrl: string, signal: AbortSignal): Promise<HermesDiagnosis> {
  const { listener, prefixed } = splitProfileUrl(baseUrl);
  const { status, platform, problem } = await readHealth(listener, signal);
  if (typeof status !== 'number' || status >= 500)
    return { kind: 'down', problem: `The gateway at ${listener} is down: ${problem}.` };
  if (platform === 'hermes-agent')
    return {
      kind: 'unserved',
      problem: `The gateway at ${listener} is up, but does not serve the profile ${prefixed}.`,
    };
  const what = platform === 'webhook' ? "Hermes' webhook listener, not its API server" : 'not a Hermes API server';
  return { kind: 'not_hermes', problem: `What answers at ${listener} is ${what}.` };
}

/**
 * Checks a gateway without changing anything. `names` are those that the profile may have in `/v1/models`. An older gateway
 * ignores the prefix, and would run the work as its own profile.
 */
export async function diagnoseHermes({ baseUrl, apiKey }: HermesAddress, names?: string[]): Promise<HermesDiagnosis> {
  const signal = AbortSignal.timeout(2 * ANSWER_WITHIN_MS);
  const { platform, version } = await readHealth(baseUrl, AbortSignal.timeout(ANSWER_WITHIN_MS));
  if (platform !== 'hermes-agent') return diagnoseListener(baseUrl, signal);

  const gateway = new Gateway({ baseUrl, apiKey });
  const dialect = await new DialectProbe(gateway).probe(signal);
  if ('status' in dialect) {
    const { status, code, problem } = dialect;
    if (code === OTHER_PROFILE || (status === 401 && (await isPrefixIgnored(baseUrl, signal))))
      return diagnoseListener(baseUrl, signal);
    if (status === 401) return { kind: 'wrong_key', problem: `The gateway is up at ${baseUrl}, but refuses the key.` };
    if (status === 404)
      return { kind: 'not_hermes', problem: `The Hermes at ${baseUrl} is too old to report on runs.` };
    return { kind: 'down', problem: `The gateway at ${baseUrl} is not working: ${problem}.` };
  }
  const served =
    names && modelListSchema.safeParse((await gateway.call('/v1/models', { signal })).json).data?.data[0]?.id;
  if (served && !names.includes(served)) {
    return { kind: 'other_profile', problem: `${baseUrl} answers as the profile ${served}, not as ${names[0]}.` };
  }
  return { kind: 'ready', version, dialect: dialect.name };
}

/** Goes by the version, because the capabilities need a key. Undefined when no Hermes answers there. */
export async function hermesLayout(listener: string): Promise<HermesLayout | undefined> {
  const { platform, version = '0.0' } = await readHealth(listener, AbortSignal.timeout(ANSWER_WITHIN_MS));
  if (platform !== 'hermes-agent') return undefined;
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major === 0 && minor <= 20 ? 'separate' : 'shared';
}

/** Why a run that asks for this model would be refused, if the gateway answers and it would. */
export async function hermesModelRefusal(address: HermesAddress, model: string): Promise<string | undefined> {
  const [gateway, signal] = [new Gateway(address), AbortSignal.timeout(ANSWER_WITHIN_MS)];
  const dialect = await new DialectProbe(gateway).probe(signal);
  if ('problem' in dialect) return undefined;
  const choice = await chooseModel(gateway, dialect, model, signal);
  return 'refusal' in choice ? choice.refusal : undefined;
}
