// Compiles the modules, and runs builds in a worker. Both are text in the package's own JavaScript, so no bundler has a file to find.

import CORE from "../generated/core.js";
import WORKER from "../generated/worker.js";
import { BlobError, Instance } from "./abi.js";

/** @param {string} base64 */
export function compile(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new WebAssembly.Module(bytes);
}

/** @type {{module: WebAssembly.Module, instance: Instance} | undefined} */
let loaded;

/** The core module, and the instance for new scenes. One that has trapped is left to the scenes that it holds. */
export function core() {
  if (loaded && !loaded.instance.hasTrapped) return loaded;
  const module = loaded?.module ?? compile(CORE);
  return (loaded = { module, instance: new Instance(module) });
}

/** Calls the function that frees an object's part in WebAssembly, once the object has been collected. */
export const unfreed = new FinalizationRegistry((/** @type {() => void} */ free) => free());

/**
 * Runs a module's `bake` in a worker of its own, which gives its memory back when it ends.
 * @param {WebAssembly.Module} module
 * @param {import("./abi.js").Part[]} request
 * @param {((fraction: number) => void) | undefined} onProgress
 * @returns {Promise<import("./abi.js").Bytes[]>}
 */
export async function bakeInWorker(module, request, onProgress) {
  const threads = globalThis.Worker ? undefined : globalThis.process.getBuiltinModule("node:worker_threads");
  const address = threads ? `data:text/javascript,${encodeURIComponent(WORKER)}` : URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" }));
  const worker = threads ? new threads.Worker(new URL(address)) : new Worker(address, { type: "module" });
  try {
    return await new Promise((resolve, reject) => {
      /** @param {{fraction?: number, parts?: import("./abi.js").Bytes[], code: string, problem: string}} reply */
      const hear = ({ fraction, parts, code, problem }) => {
        if (parts) resolve(parts);
        else if (code) reject(new BlobError(code, problem));
        else Promise.resolve(Number(fraction)).then(onProgress).catch(reject);
      };
      if ("on" in worker) {
        worker.on("message", hear).on("error", reject);
      } else {
        worker.onmessage = ({ data }) => hear(data);
        worker.onerror = () => reject(new Error("the worker did not start; a Content-Security-Policy must allow `worker-src blob:`"));
      }
      worker.postMessage({ module, request });
    });
  } finally {
    worker.terminate();
    URL.revokeObjectURL(address);
  }
}
