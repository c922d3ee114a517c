import { newId } from '#rules';
import { Wakeup, type RunContext } from '#runner/executors';
import { withSignalHandler } from '../signals.js';

const TIMEOUT_SECONDS = 120;

type Parts = Pick<RunContext, 'secrets' | 'isolation' | 'shutdown'> &
  Partial<Pick<RunContext, 'log' | 'report' | 'learnSecrets'>>;

/** A run that no server knows of and no journal keeps. Every approval is denied. */
export function throwAwayRun(request: Partial<RunContext['request']>, parts: Parts): RunContext {
  const wakeup = new Wakeup();
  parts.shutdown.addEventListener('abort', () => wakeup.wake());
  const ignore = () => undefined;
  return {
    request: {
      runId: newId('pxr'),
      agentProfile: 'preflight',
      prompt: '',
      model: null,
      sessionId: null,
      timeoutSeconds: TIMEOUT_SECONDS,
      approvalTimeoutSeconds: TIMEOUT_SECONDS,
      ...request,
    },
    wakeup,
    checkpoint: null,
    cursor: undefined,
    steers: [],
    isCanceled: false,
    isOutdated: false,
    log: ignore,
    report: ignore,
    conclude: ignore,
    save: () => Promise.resolve(),
    answerTo: () => 'deny',
    ...parts,
  };
}

/** A run's processes are in process groups of their own, so a signal to this process has to be passed on. */
export function untilSignalled<T>(work: (shutdown: AbortSignal) => Promise<T>): Promise<T> {
  const stopper = new AbortController();
  const stop = () => stopper.abort();
  return withSignalHandler(stop, () => work(stopper.signal));
}
