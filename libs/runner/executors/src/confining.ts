import { sandboxProblem, type Confinement, type IsolationConfig, type ProcessToConfine } from '#runner/processes';
import type { RunContext } from './executor.js';
import { warning } from './run-helpers.js';

const RETRY_MS = 5000;

/** The confinement of one process of this run. What it is refused shows in the run's transcript. */
export function confinementFor(
  run: RunContext,
  subject: Omit<ProcessToConfine, 'runId' | 'isUntrusted' | 'onRefusal'>,
): Confinement | undefined {
  const { runId, isUntrusted = false } = run.request;
  const told = new Set<string>();
  const onRefusal = (advice: string) => {
    // A program may try a host again and again.
    if (told.size < 50 && !told.has(advice)) run.log(warning(advice));
    told.add(advice);
  };
  return run.isolation.confinementOf({ ...subject, runId, isUntrusted, onRefusal });
}

/**
 * Waits until a process with this `isolation` can be started. Returns an outcome instead if the run is canceled, the
 * runner stops, or `isOver` says that the config has changed.
 */
export async function waitForSandbox(
  run: RunContext,
  config: IsolationConfig,
  status: 'queued' | 'running' = 'queued',
  isOver = () => run.isOutdated,
): Promise<{ status: 'canceled' } | 'detached' | undefined> {
  if (!run.isolation.isOn(config)) return undefined;
  for (let found; (found = await sandboxProblem()); await run.wakeup.wait(RETRY_MS)) {
    if (run.isCanceled) return { status: 'canceled' };
    if (run.shutdown.aborted || isOver()) return 'detached';
    run.report({ status, reason: `${found.problem} ${found.fix}` });
  }
  return undefined;
}

/** The host and port of a URL, as a sandbox's list of hosts names them. */
export function hostOf(address: string | undefined): string[] {
  const url = URL.parse(address ?? '');
  return url?.hostname ? [`${url.hostname}:${url.port || (url.protocol === 'http:' ? 80 : 443)}`] : [];
}
