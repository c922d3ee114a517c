import { Global, Module } from '@nestjs/common';
import { AccessModule } from '../access.module.js';
import { Idempotency } from './idempotency.js';

/** Global, so that `@Idempotent()` is all that an endpoint of any module needs. */
@Global()
@Module({ imports: [AccessModule], providers: [Idempotency], exports: [Idempotency] })
export class IdempotencyModule {}
