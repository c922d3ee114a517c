#!/usr/bin/env node
import { isNodeSupported, rememberNode, runUnderRememberedNode } from './interpreter.js';

// Nothing else is loaded yet, since too old a Node could not even parse it.
if (isNodeSupported(process.versions.node)) {
  // The demo promises to touch none of the person's data, and a run must not choose the person's Node.
  if (!process.argv.includes('--demo') && !process.env.PARALLAX_RUN_ID) rememberNode();
  // The build puts a bundle in that file's place. See scripts/bundle.js.
  void import('./program.js');
} else {
  runUnderRememberedNode();
}
