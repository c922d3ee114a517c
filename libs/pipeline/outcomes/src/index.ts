export * from './card-effects.js';
export { EffectDto, toEffectDto } from './effects.controller.js';
export * from './effects.js';
export * from './outcomes.module.js';
export * from './settlement.js';
export { isClaim, type Effect, type Write } from './effect.entity.js';
export { commentOn, labelsQuestion, writesAtStart, writesAtEnd } from './planned-writes.js';
