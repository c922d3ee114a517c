export { QuestionReplies } from './question-replies.js';
export { QuestionDto } from './question.dto.js';
export { QuestionViews } from './question-views.js';
export { Questions } from './questions.js';
export * from './questions.module.js';
