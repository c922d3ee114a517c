// Loaded into a product with --require. While the file FAIL_SYNC exists, syncing a path that fits the pattern in it fails.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const { FAIL_SYNC } = process.env;

function failIfAsked(descriptor) {
  const pattern = fs.existsSync(FAIL_SYNC) && fs.readFileSync(FAIL_SYNC, 'utf8');
  if (pattern && new RegExp(pattern).test(fs.readlinkSync(`/proc/self/fd/${descriptor}`)))
    throw Object.assign(new Error('EIO: i/o error, fsync'), { code: 'EIO' });
}

for (const name of ['fsyncSync', 'fdatasyncSync']) {
  const sync = fs[name];
  fs[name] = (descriptor) => (failIfAsked(descriptor), sync(descriptor));
}

const { open } = fs.promises;
fs.promises.open = async (...args) => {
  const handle = await open(...args);
  const sync = handle.sync.bind(handle);
  return Object.assign(handle, { sync: async () => (failIfAsked(handle.fd), sync()) });
};
syncBuiltinESMExports();
