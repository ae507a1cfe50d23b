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
    port.postMessage({ code: error instanceof BlobError ? error.code : "too-large", problem: /** @type {Error} */ (error).message });
  }
};
