export { PullRequestDto, toPullRequestDto } from './api/pull-request.dto.js';
export * from './pull-requests.module.js';
export * from './store/pull-request-views.js';
