import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

export const { version: VERSION } = require('parallax/package.json') as { version: string };

/** A path in Parallax's own package. Use it in place of `import.meta.url`, which in the bundle is the place of a chunk. */
export const packagePath = (path = '') => join(dirname(require.resolve('parallax/package.json')), path);
