// Replaces the CLI's freshly compiled program with a bundle. Most of an unbundled start goes on finding and reading 2,000 small files.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { build } from 'rolldown';
import { bytecodeOf, compileChunk } from '../dist/apps/cli/src/bundle-loader.js';

const PROGRAM = 'dist/apps/cli/src/program.js';
const CHUNKS = resolve('dist/bundle');

const NOT_BUNDLED = [
  // These find native code or web pages beside their own files.
  /^(@anthropic-ai\/sandbox-runtime|fs-native-extensions|msgpackr-extract|swagger-ui-dist)($|\/)/,
  // Nest asks for these only when they are used, or in case an older version is installed.
  /^(@nestjs\/(microservices|websockets)|@fastify\/|class-transformer\/storage)/,
];

/** Our files find the worker and the dashboard from their own compiled place, so they keep its URL. */
const ownUrls = {
  name: 'own-urls',
  transform: {
    filter: { code: 'import.meta.url' },
    handler(code, file) {
      if (!file.startsWith(resolve('dist') + sep)) return undefined;
      const path = relative(CHUNKS, file).replaceAll(sep, '/');
      return code.replaceAll('import.meta.url', `new URL(${JSON.stringify(path)}, import.meta.url).href`);
    },
  },
};

/** With a `require` of their own, these would load TypeORM and the validators a second time, from node_modules. */
const bundledRequires = {
  name: 'bundled-requires',
  transform: {
    filter: { id: /@nestjs.(typeorm.*typeorm-compat|mapped-types.*type-helpers\.utils)\.js$/ },
    handler: (code) => code.replace('const require = createRequire(import.meta.url);', ''),
  },
};

/** Ink awaits at the top level, which CommonJS cannot, so the terminal UI loads from its compiled files. */
const unbundledTui = {
  name: 'unbundled-tui',
  transform: {
    filter: { id: /verbs.start.tui\.js$/ },
    handler: (code) => code.replace("import('../../tui/tui.js')", "importCompiled('./tui/tui.js')"),
  },
};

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

/** Of every function, though V8 would compile each at its first call. The flag is put back because the bytecode records it. */
function saveBytecode(file) {
  setFlagsFromString('--no-lazy');
  const script = compileChunk(file);
  setFlagsFromString('--lazy');
  writeFileSync(bytecodeOf(file), script.createCachedData());
}

rmSync(CHUNKS, { recursive: true, force: true });
const { output } = await build({
  input: PROGRAM,
  platform: 'node',
  external: NOT_BUNDLED,
  plugins: [ownUrls, unbundledTui, bundledRequires],
  // Bull Board's, which is not reached when it is told where its pages are.
  checks: { eval: false },
  output: {
    dir: CHUNKS,
    format: 'cjs',
    strict: true,
    dynamicImportInCjs: false,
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
for (const { fileName } of output) saveBytecode(join(CHUNKS, fileName));
writeFileSync(PROGRAM, `import { loadChunk } from './bundle-loader.js';\nloadChunk('program.cjs');\n`);
