export * from './linear-adapter.js';
export { isLinearUpload } from './linear-discussions.js';
export * from './linear-project.js';
