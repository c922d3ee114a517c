export { Adoption } from './adoption.js';
export { PullRequestNotes } from './api/pull-request-notes.js';
export { PullRequestDto, toPullRequestDto } from './api/pull-request.dto.js';
export * from './pull-requests.module.js';
export * from './store/pull-request-views.js';
export { Watches } from './store/watches.js';
export { RoundPushGuard } from './work/push-guard.js';
