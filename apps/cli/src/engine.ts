import { setFlagsFromString } from 'node:v8';

/** `fetch` parses HTTP in WebAssembly. V8 would optimise that parser at its first answer, which costs far more than it saves. */
export function spareHttpParser(): void {
  // Loads `fetch` first, because Node cannot use its own code cache once a flag has changed. The bundler cannot drop this call.
  new Headers().keys();
  setFlagsFromString('--wasm-tiering-budget=200000000');
}
