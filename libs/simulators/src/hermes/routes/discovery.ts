import { Router } from 'express';
import { VERSIONS } from '../dialect.js';
import type { Gateway } from '../gateway.js';
import { sendJson, unixSeconds } from '../wire.js';
import { profileOf } from './scope.js';

const DEFAULT_TOOLSETS = ['terminal', 'file', 'web'];

export function discoveryRoutes(gateway: Gateway): Router {
  const router = Router();

  router.get('/health/detailed', (_request, response) => sendJson(response, detailedHealth(gateway)));

  router.get('/v1/capabilities', (_request, response) => sendJson(response, capabilities(gateway)));

  router.get('/v1/models', (_request, response) => {
    const { alias: id, options } = profileOf(response);
    const created = Math.floor(unixSeconds());
    const model = { id, object: 'model', created, owned_by: 'hermes', permission: [], root: id, parent: null };
    const aliases = Object.entries(options.modelRoutes ?? {}).map(([alias, root]) => ({
      ...model,
      id: alias,
      root,
      parent: id,
    }));
    sendJson(response, { object: 'list', data: [model, ...aliases] });
  });

  if (gateway.dialect !== 'A') {
    router.get('/api/model/options', (_request, response) => {
      const { provider, model } = profileOf(response).llm;
      sendJson(response, { providers: [{ slug: provider, models: [model], is_current: true }], model, provider });
    });
  }

  router.get('/v1/skills', (_request, response) => {
    // The release that dialect B-early imitates always fails here.
    if (gateway.dialect === 'B-early') throw new Error('Skills cannot be listed.');
    const { skills = [] } = profileOf(response).options;
    const data = skills.map((name) => ({ name, description: `The ${name} skill`, category: 'general' }));
    sendJson(response, { object: 'list', data });
  });

  router.get('/v1/toolsets', (_request, response) => {
    const { toolsets = DEFAULT_TOOLSETS } = profileOf(response).options;
    const data = [...new Set([...toolsets, ...DEFAULT_TOOLSETS, 'clarify'])].map((name) => ({
      name,
      label: name,
      description: `The ${name} tools`,
      enabled: toolsets.includes(name),
      configured: true,
      tools: [name],
    }));
    sendJson(response, { object: 'list', platform: 'api_server', data });
  });

  return router;
}

function capabilities({ dialect, owner }: Gateway): object {
  return {
    object: 'hermes.api_server.capabilities',
    platform: 'hermes-agent',
    model: owner?.alias ?? 'hermes-agent',
    auth: { type: 'bearer', required: true },
    runtime: { mode: 'server_agent', tool_execution: 'server', split_runtime: false },
    features: {
      run_submission: true,
      run_status: true,
      run_events_sse: true,
      run_stop: true,
      run_approval_response: true,
      approval_events: true,
      tool_progress_events: true,
      session_resources: true,
      skills_api: true,
      jobs_admin: false,
      session_continuity_header: 'X-Hermes-Session-Id',
      ...(dialect !== 'A' && {
        run_steer: true,
        model_options: true,
        runs_idempotency: { supported: true, durable: true, retention_seconds: 86_400 },
      }),
      ...(dialect === 'C' && { run_unknown_resolution: true }),
    },
    endpoints: {
      runs: { method: 'POST', path: '/v1/runs' },
      run_status: { method: 'GET', path: '/v1/runs/{run_id}' },
      run_events: { method: 'GET', path: '/v1/runs/{run_id}/events' },
      run_approval: { method: 'POST', path: '/v1/runs/{run_id}/approval' },
      run_stop: { method: 'POST', path: '/v1/runs/{run_id}/stop' },
    },
  };
}

function detailedHealth({ dialect, draining, slots }: Gateway): object {
  const ok = { status: 'ok' };
  const status = draining ? 'degraded' : 'ok';
  const checks = {
    state_db: ok,
    session_store: ok,
    config: ok,
    model: ok,
    disk: ok,
    gateway: { status },
    background_queues: { ...ok, active_api_runs: slots.size },
  };
  return {
    status,
    readiness: { status, checks },
    version: VERSIONS[dialect],
    gateway_state: draining ? 'draining' : 'running',
    platforms: { api_server: { state: 'connected' } },
    active_agents: slots.size,
    gateway_busy: slots.size > 0,
    gateway_drainable: !draining,
    exit_reason: null,
    updated_at: new Date().toISOString(),
    pid: process.pid,
    api_server: dialect === 'C' ? { active_runs: slots.size } : undefined,
  };
}
