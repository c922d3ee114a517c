import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

export const { version: VERSION } = require('parallax/package.json') as { version: string };

/** A path in Parallax's own package. Use this instead of `import.meta.url`, which in the bundle points at a chunk. */
export const packagePath = (path = '') => join(dirname(require.resolve('parallax/package.json')), path);
