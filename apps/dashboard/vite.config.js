import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { defineConfig } from 'vite';

const LOCAL_SERVER = `http://127.0.0.1:${process.env.PARALLAX_PORT ?? 9370}`;

/** Leaves a .gz beside each script and style sheet, which the server sends instead. */
const precompress = {
  name: 'precompress',
  writeBundle({ dir }, bundle) {
    for (const fileName of Object.keys(bundle)) {
      if (/\.(js|css)$/.test(fileName))
        writeFileSync(join(dir, `${fileName}.gz`), gzipSync(readFileSync(join(dir, fileName))));
    }
  },
};

export default defineConfig({
  plugins: [precompress],
  resolve: { tsconfigPaths: true },
  build: {
    outDir: '../../dist/dashboard',
    emptyOutDir: true,
    // The first versions with light-dark(), which every colour uses.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    // An inlined font would need `data:` in the content security policy.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    // The libraries mark their files "use client", which means nothing without server rendering.
    rolldownOptions: { onLog: (level, log, report) => log.code === 'MODULE_LEVEL_DIRECTIVE' || report(level, log) },
  },
  server: { proxy: { '/v1': { target: LOCAL_SERVER, changeOrigin: true, headers: { origin: LOCAL_SERVER } } } },
});
