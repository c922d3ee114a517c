export { BeadClaims } from './bead-claims.js';
export { BeadWatch } from './bead-watch.js';
export * from './beads.module.js';
export { StoreCalls } from './store-calls.js';
export { StoreOffers } from './store-offers.js';
export { Tasks } from './tasks.js';
