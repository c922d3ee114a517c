import { createRequire } from 'node:module';

export const { version: VERSION } = createRequire(import.meta.url)('parallax/package.json') as { version: string };
