export * from './board.module.js';
export { cardNumberOf } from './api/card-number.js';
export type { CardDetailDto } from './api/card.dto.js';
export { CardStreams } from './card/card-streams.js';
export { isDue, type Card } from './card/card.js';
export { runsHand, type Hand } from './card/hands.js';
export { Cards } from './cards.js';
export { BoardView } from './views/board-view.js';
