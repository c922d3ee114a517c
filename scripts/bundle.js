// Replaces the CLI's freshly compiled program with a bundle. Most of an unbundled start goes on finding and reading 2,000 small files.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'rolldown';

const PROGRAM = 'dist/apps/cli/src/program.js';
const CHUNKS = resolve('dist/bundle');

const NOT_BUNDLED = [
  // These find native code or web pages beside their own files.
  /^(@anthropic-ai\/sandbox-runtime|fs-native-extensions|msgpackr-extract|swagger-ui-dist)($|\/)/,
  // Nest asks for these only when they are used, or in case an older version is installed.
  /^(@nestjs\/(microservices|websockets)|@fastify\/|class-transformer\/storage)/,
];

/** Ink awaits at the top level, which CommonJS cannot, so the terminal UI loads from its compiled files. */
const TUI = { imported: '../../tui/tui.js', fromChunks: '../apps/cli/src/tui/tui.js' };

const OWN_REQUIRE = 'const require = createRequire(import.meta.url);';

/** With a `require` of its own, that file of a package would load a second copy of a bundled library from node_modules. */
function withoutOwnRequire(file) {
  let isPatched = false;
  return {
    name: 'without-own-require',
    transform: {
      filter: { id: `**/node_modules/${file}` },
      handler(code) {
        isPatched = code.includes(OWN_REQUIRE);
        return code.replace(OWN_REQUIRE, '');
      },
    },
    buildEnd(error) {
      if (!error && !isPatched) this.error(`${file} is not bundled, or no longer has the line: ${OWN_REQUIRE}`);
    },
  };
}

function licencesOf(files) {
  const packages = new Set(files.flatMap((file) => /.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0] ?? []));
  return [...packages].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const notices = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`# ${name} ${version} (${license})`, ...notices.map((file) => readFileSync(join(folder, file)))].join(
      '\n\n',
    );
  });
}

rmSync(CHUNKS, { recursive: true, force: true });
const { output } = await build({
  input: PROGRAM,
  platform: 'node',
  external: [...NOT_BUNDLED, TUI.imported],
  makeAbsoluteExternalsRelative: false,
  plugins: [
    withoutOwnRequire('@nestjs/typeorm/dist/common/typeorm-compat.js'),
    withoutOwnRequire('@nestjs/mapped-types/dist/type-helpers.utils.js'),
  ],
  // Bull Board's, which is not reached when it is told where its pages are.
  checks: { eval: false },
  output: {
    dir: CHUNKS,
    format: 'cjs',
    strict: true,
    paths: { [TUI.imported]: TUI.fromChunks },
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    // Nest, Swagger and TypeORM go by the names of classes.
    keepNames: true,
    comments: false,
    // One other character would make V8 keep a whole chunk's source at two bytes each.
    charset: 'ascii',
  },
});
writeFileSync(join(CHUNKS, 'LICENCES.txt'), licencesOf(output.flatMap(({ moduleIds = [] }) => moduleIds)).join('\n\n'));
// An `import` would have Node scan the chunk for its exports first.
writeFileSync(
  PROGRAM,
  `import { createRequire } from 'node:module';\ncreateRequire(import.meta.url)('../../../bundle/program.cjs');\n`,
);
