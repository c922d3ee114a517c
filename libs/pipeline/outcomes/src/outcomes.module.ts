import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { EventsModule } from '#platform/events';
import { CardEffects } from './card-effects.js';
import { EFFECT_TIMES, EffectLeases } from './effect-leases.js';
import { Effect } from './effect.entity.js';
import { EffectsController } from './effects.controller.js';
import { EFFECT_RETENTION, Effects } from './effects.js';
import { OutcomeStep } from './outcome.step.js';
import { Settlement } from './settlement.js';

@Module({
  imports: [EventsModule, ProjectsModule, RunsModule, TypeOrmModule.forFeature([Effect])],
  controllers: [EffectsController],
  providers: [Effects, CardEffects, EffectLeases, Settlement, OutcomeStep, EFFECT_TIMES, EFFECT_RETENTION],
  exports: [Effects, CardEffects, Settlement],
})
export class OutcomesModule {}
