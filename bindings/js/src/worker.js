// A worker that runs one call of `bake`. `tools/build.js` puts the text of `abi.js` in place of the import.

import { BlobError, Instance } from "./abi.js";

const port = /** @type {MessagePort} */ (/** @type {unknown} */ (globalThis.process?.getBuiltinModule?.("node:worker_threads").parentPort ?? globalThis));

port.onmessage = (/** @type {MessageEvent} */ { data: { module, request } }) => {
  try {
    const instance = new Instance(module);
    let reported = -1;
    instance.onProgress = (fraction) => fraction - reported >= 0.01 && port.postMessage({ fraction: (reported = fraction) });
    const parts = instance.take(instance.calls.bake(instance.put(request)));
    port.postMessage({ parts }, parts.map((part) => part.buffer));
  } catch (error) {
    // Rust stops with a trap when it runs out of memory.
    port.postMessage(error instanceof BlobError ? { code: error.code, problem: error.message } : { code: "too-large", problem: `the build ran out of memory (${error})` });
  }
};
