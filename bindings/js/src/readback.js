// Sends rays or points to the GPU in short submissions, and reads their hits back.

import { BlobError } from "./abi.js";
import { newBuffer } from "./webgpu.js";

/** @typedef {{t: Float32Array, u: Float32Array, v: Float32Array, triangle: Uint32Array, instance: Uint32Array}} Hits */

export const HIT_BYTES = 20;
/** The queries in one submission: too few for a small GPU to be reset for taking too long. */
const SUBMISSION = 1 << 18;

/**
 * @param {GPUDevice} device
 * @param {Float32Array} queries
 * @param {number} width The floats in each.
 * @param {(encoder: GPUCommandEncoder, input: GPUBuffer, hits: GPUBuffer, count: number) => void} record
 * @returns {Promise<Hits>}
 */
export async function roundTrip(device, queries, width, record) {
  if (!(queries instanceof Float32Array)) throw new TypeError("rays and points must be a Float32Array; subtract `tracer.origin` from them, and then narrow them");
  if (queries.length % width !== 0) throw new RangeError(`${queries.length} floats are not whole records of ${width}`);
  const total = queries.length / width;
  const step = Math.min(Math.max(total, 1), SUBMISSION);
  const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
  const buffers = await watched(device, () => [newBuffer(device, 4 * width * step), newBuffer(device, HIT_BYTES * step), device.createBuffer({ size: HIT_BYTES * step, usage })]);
  const [input, output, mapped] = buffers;
  const columns = Array.from({ length: 5 }, () => new Uint32Array(total));
  try {
    for (let first = 0; first < total; first += step) {
      const count = Math.min(step, total - first);
      await watched(device, () => {
        device.queue.writeBuffer(input, 0, /** @type {Float32Array<ArrayBuffer>} */ (queries), width * first, width * count);
        const encoder = device.createCommandEncoder();
        record(encoder, input, output, count);
        encoder.copyBufferToBuffer(output, 0, mapped, 0, HIT_BYTES * count);
        device.queue.submit([encoder.finish()]);
      });
      await mapped.mapAsync(GPUMapMode.READ);
      new Uint32Array(mapped.getMappedRange(0, HIT_BYTES * count)).forEach((word, at) => (columns[at % 5][first + Math.floor(at / 5)] = word));
      mapped.unmap();
    }
  } finally {
    buffers.forEach((buffer) => buffer.destroy());
  }
  const [t, u, v] = columns.map((column) => new Float32Array(column.buffer));
  if (t.some(Number.isNaN)) throw new BlobError("device", "the driver stopped a ray before it was done");
  return { t, u, v, triangle: columns[3], instance: columns[4] };
}

/**
 * Runs `work`, and rejects if the device reports an error in it. Left alone, the hits would read as zeros.
 * @template T
 * @param {GPUDevice} device
 * @param {() => T} work
 */
async function watched(device, work) {
  const kinds = /** @type {const} */ (["validation", "internal", "out-of-memory"]);
  let reports, result;
  kinds.forEach((kind) => device.pushErrorScope(kind));
  try {
    result = work();
  } finally {
    reports = kinds.map(() => device.popErrorScope());
  }
  const error = (await Promise.all(reports)).find((report) => report);
  if (error) throw new BlobError("device", `the device refused the work: ${error.message}`);
  return result;
}
