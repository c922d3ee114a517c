import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { VERSION } from '#platform/config';
import { Deployment } from '#platform/http';
import { Pipeline } from '#platform/queue';
import { fetchFailureOf } from '#rules';
import { Health } from './health.js';

const ANSWER_WITHIN_MS = 10_000;
const RETRY_WITHIN_MS = 10_000;
const START_CHECK_MS = 250;

/** Pings an outside monitor while all is well. The monitor alerts when the pings stop, so it notices a dead server. */
@Injectable()
export class Heartbeat implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger(Heartbeat.name);
  private isStopped = false;

  constructor(
    private readonly deployment: Deployment,
    private readonly pipeline: Pipeline,
    private readonly health: Health,
  ) {}

  onModuleInit(): void {
    const { heartbeatUrl, heartbeatSeconds } = this.deployment.settings;
    if (heartbeatUrl) void this.beat(heartbeatUrl, heartbeatSeconds * 1000);
  }

  onModuleDestroy(): void {
    this.isStopped = true;
  }

  private async beat(url: string, everyMs: number): Promise<void> {
    const pause = (ms: number) => sleep(ms, undefined, { ref: false });
    while (!this.isStopped && !this.pipeline.isWorking) await pause(START_CHECK_MS);
    for (let logged: string | undefined; !this.isStopped;) {
      const trouble = (await this.health.thoroughProblem()) ?? (await ping(url));
      if (this.isStopped) return;
      if (trouble && trouble !== logged) this.logger.warn(`No heartbeat is sent. ${trouble}`);
      if (!trouble && logged) this.logger.log('The heartbeat is sent again.');
      logged = trouble;
      await pause(trouble ? Math.min(everyMs, RETRY_WITHIN_MS) : everyMs);
    }
  }
}

/** Resolves to what went wrong, if anything did. */
async function ping(url: string): Promise<string | undefined> {
  try {
    const headers = { 'user-agent': `parallax/${VERSION}` };
    const response = await fetch(url, { headers, signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
    await response.body?.cancel();
    return response.ok ? undefined : `PARALLAX_HEARTBEAT_URL answers ${response.status}.`;
  } catch (error) {
    return `PARALLAX_HEARTBEAT_URL cannot be reached: ${fetchFailureOf(error)}`;
  }
}
