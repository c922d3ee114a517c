import { Pipeline1798200000000 } from './1798200000000-pipeline.js';

/** Oldest first. A released migration is never edited: add another. */
export const MIGRATIONS = [Pipeline1798200000000];
