export { Demo, type StoryResult } from './demo.js';
