// How bytes, errors and progress cross to WebAssembly. `wasm/core/src/abi.rs` is the other side.
// It imports nothing, since its text is also the start of the worker's.

/** Why bytes are not a blob, or a scene cannot be made or used as asked. */
export class BlobError extends Error {
  /**
   * @param {string} code One of the codes that the README lists.
   * @param {string} problem
   */
  constructor(code, problem) {
    super(problem);
    this.name = "BlobError";
    this.code = code;
  }
}

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */
/** @typedef {ArrayBufferView | string} Part */

/** @type {(bytes: Uint8Array) => string} */
export const text = (bytes) => new TextDecoder().decode(bytes);

/** One running module. */
export class Instance {
  /** @type {((fraction: number) => void) | undefined} */
  onProgress;
  /** Whether a call was cut short. What that had allocated is never freed. */
  hasTrapped = false;

  /** @param {WebAssembly.Module} module */
  constructor(module) {
    const progress = (/** @type {number} */ fraction) => this.onProgress?.(fraction);
    const { exports } = new WebAssembly.Instance(module, { host: { progress } });
    this.memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    /** @type {Record<string, (...values: (number | boolean)[]) => number>} */
    this.calls = Object.fromEntries(Object.entries(exports).flatMap(([name, call]) => (typeof call === "function" ? [[name, this.#guarded(call)]] : [])));
  }

  /**
   * Rust stops with a trap when it runs out of memory.
   * @param {Function} call
   */
  #guarded(call) {
    return (/** @type {unknown[]} */ ...values) => {
      try {
        return call(...values);
      } catch (error) {
        if (!(error instanceof WebAssembly.RuntimeError)) throw error;
        this.hasTrapped = true;
        throw new BlobError("too-large", `WebAssembly stopped, as it does when its memory runs out (${error.message})`);
      }
    };
  }

  /**
   * Passes on a call's result, or throws its failure if that is null or false.
   * @param {number} result
   */
  check(result) {
    if (result) return result;
    const [code, problem] = this.take(this.calls.last_failure()).map(text);
    throw new BlobError(code, problem);
  }

  /**
   * Copies parts into a new message, for a call to take.
   * @param {Part[]} parts
   */
  put(parts) {
    const all = parts.map((part) => (typeof part === "string" ? new TextEncoder().encode(part) : new Uint8Array(part.buffer, part.byteOffset, part.byteLength)));
    const words = all.reduce((sum, bytes) => sum + 1 + Math.ceil(bytes.length / 8), 0);
    if (words >= 2 ** 28) throw new BlobError("too-large", `${8 * words} bytes do not fit WebAssembly's memory`);
    const message = this.check(this.calls.new_message(words));
    let at = this.calls.message_start(message) >>> 0;
    for (const bytes of all) {
      new DataView(this.memory.buffer).setUint32(at, bytes.length, true);
      new Uint8Array(this.memory.buffer).set(bytes, at + 8);
      at += 8 + 8 * Math.ceil(bytes.length / 8);
    }
    return message;
  }

  /**
   * Copies the parts out of a call's message, and frees it.
   * @param {number} message
   * @returns {Bytes[]}
   */
  take(message) {
    let at = this.calls.message_start(this.check(message)) >>> 0;
    const end = at + 8 * this.calls.message_words(message);
    const parts = [];
    while (at < end) {
      const length = new DataView(this.memory.buffer).getUint32(at, true);
      parts.push(new Uint8Array(this.memory.buffer, at + 8, length).slice());
      at += 8 + 8 * Math.ceil(length / 8);
    }
    this.calls.free_message(message);
    return parts;
  }
}
