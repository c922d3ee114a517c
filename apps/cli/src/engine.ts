import { setFlagsFromString } from 'node:v8';

/** `fetch` parses HTTP in WebAssembly. V8 would optimise that parser at its first answer, which costs far more than it saves. */
export function spareHttpParser(): void {
  // Loads `fetch` first, because Node cannot use its own code cache once a flag has changed. The bundler cannot drop this call.
  new Headers().keys();
  setFlagsFromString('--wasm-tiering-budget=200000000');
}

/** On a machine with much memory, V8 would let the heap grow to four times what is alive before it collects. */
export const keepHeapSmall = (): void => setFlagsFromString('--heap-growing-percent=40');

/** A burst would make V8 set 32 MB aside for new objects. A runner allocates too little for that to save time. */
export const keepNewSpaceSmall = (): void => setFlagsFromString('--semi-space-growth-factor=1');
