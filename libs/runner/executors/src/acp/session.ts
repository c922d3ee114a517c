import type {
  AgentCapabilities,
  ClientContext,
  LoadSessionRequest,
  NewSessionRequest,
  SessionConfigOption,
} from '@agentclientprotocol/sdk';
import { MCP_SERVER_NAME, messageOf } from '#rules';
import { mcpUrlOf } from '../child-environment.js';
import { sessionLost, type CodingJob } from '../coding/coding-executor.js';
import { modelOptionOf } from './updates.js';

export interface Session {
  sessionId: string;
  isNew: boolean;
  configOptions?: SessionConfigOption[] | null | undefined;
}

/** An agent that cannot reach an MCP server over HTTP must not be given one. It still has the key in its environment. */
function setupOf({ cwd, run: { request } }: CodingJob, can: AgentCapabilities): NewSessionRequest {
  const url = can.mcpCapabilities?.http && mcpUrlOf(request);
  const headers = [{ name: 'Authorization', value: `Bearer ${request.runKey}` }];
  return { cwd, mcpServers: url ? [{ type: 'http', name: MCP_SERVER_NAME, url, headers }] : [] };
}

/** Some agents continue a session in the folder where it began, whatever they are told. */
async function beganHere(agent: ClientContext, { cwd }: CodingJob, wanted: string): Promise<boolean> {
  let cursor: string | null | undefined;
  do {
    const page = await agent.request('session/list', { cwd, cursor });
    if (page.sessions.some((session) => session.sessionId === wanted && session.cwd === cwd)) return true;
    cursor = page.nextCursor;
  } while (cursor);
  return false;
}

async function resume(agent: ClientContext, can: AgentCapabilities, job: CodingJob, sessionId: string) {
  if (can.sessionCapabilities?.list && !(await beganHere(agent, job, sessionId))) return undefined;
  const params: LoadSessionRequest = { ...setupOf(job, can), sessionId };
  if (can.loadSession) return { ...(await agent.request('session/load', params)) };
  return can.sessionCapabilities?.resume ? { ...(await agent.request('session/resume', params)) } : undefined;
}

export async function openSession(agent: ClientContext, can: AgentCapabilities, job: CodingJob): Promise<Session> {
  const { sessionId } = job.run.request;
  if (sessionId) {
    const resumed = await resume(agent, can, job, sessionId).catch(() => undefined);
    if (resumed) return { ...resumed, sessionId, isNew: false };
    job.run.log(sessionLost(sessionId));
  }
  return { ...(await agent.request('session/new', setupOf(job, can))), isNew: true };
}

/** Switches to the wanted model, if there is one, and returns the one that the agent says it is on. */
export async function chooseModel(agent: ClientContext, session: Session, wanted: string | undefined) {
  let option = modelOptionOf(session.configOptions);
  if (wanted && option?.currentValue !== wanted) {
    if (!option) throw new Error(`it offers no choice of model, so "${wanted}" cannot be had`);
    const { configOptions } = await agent
      .request('session/set_config_option', { sessionId: session.sessionId, configId: option.id, value: wanted })
      .catch((error: unknown) => Promise.reject(new Error(`it refused the model "${wanted}": ${messageOf(error)}`)));
    option = modelOptionOf(configOptions);
  }
  return typeof option?.currentValue === 'string' ? option.currentValue : null;
}
