// Loaded first by the thread of the embedded database, when the product runs in a test's process.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import './clock.js';

// Such a product cannot crash, so nothing has to reach the disk.
fs.fsyncSync = fs.fdatasyncSync = () => undefined;
syncBuiltinESMExports();
