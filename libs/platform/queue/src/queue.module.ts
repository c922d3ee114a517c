import { BullModule } from '@nestjs/bullmq';
import { Module, type DynamicModule } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { QUEUE_BACKEND, type QueueBackend } from './backend.js';
import { ClockWatch } from './clock-watch.js';
import { Pipeline } from './pipeline.js';
import { QUEUE_NAMES } from './queue-names.js';
import { Queues } from './queues.js';
import { WatchedWorker } from './watched-worker.js';

const defaultJobOptions = {
  attempts: 3,
  backoff: { type: 'exponential', delay: 250 },
  removeOnComplete: true,
  removeOnFail: 200,
};

@Module({})
export class QueueModule {
  static forRoot(backend: QueueBackend): DynamicModule {
    const { connection, prefix } = backend;
    BullModule.workerClass = WatchedWorker;
    return {
      module: QueueModule,
      global: true,
      imports: [
        DiscoveryModule,
        BullModule.forRoot({ connection, ...(prefix && { prefix }), defaultJobOptions }),
        BullModule.registerQueue(...QUEUE_NAMES.map((name) => ({ name }))),
      ],
      providers: [{ provide: QUEUE_BACKEND, useValue: backend }, Queues, ClockWatch, Pipeline],
      exports: [Queues, ClockWatch, Pipeline],
    };
  }
}
