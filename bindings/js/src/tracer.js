// Rays and points on WebGPU, with the `wide` kernel.

import { BlobError } from "./abi.js";
import { ALL, sideOf } from "./arguments.js";
import { HIT_BYTES, roundTrip } from "./readback.js";
import { Upload } from "./upload.js";
import { bufferOf, computeLayout, groupOf } from "./webgpu.js";

/** @typedef {{anyHit?: boolean, mask?: number, side?: import("./arguments.js").Side}} RayQuery */
/** @typedef {{signed?: boolean, mask?: number, maxDistance?: number}} PointQuery */
/** @typedef {{module: "rays" | "points", entryPoint: string, uniform: Uint32Array<ArrayBuffer>, floats: number}} Batch */

const LANES = 64;

/** A scene on the GPU. Its coordinates count from `origin`. */
export class Tracer {
  #device;
  #upload;
  #hasSolids;
  #batchLayout;
  /** @type {Map<string, GPUComputePipeline>} */
  #pipelines = new Map();

  /**
   * Uploads a scene as it now is. Throws a `BlobError` if it has no geometry, or does not fit the device.
   * @param {GPUDevice} device
   * @param {import("./scene.js").Scene | import("./blob.js").BoxwoodBlob} scene
   * @param {{solids?: boolean, dynamic?: boolean}} [options] Signed distances and inside tests need `solids`, and `update` needs `dynamic`.
   */
  constructor(device, scene, options = {}) {
    this.#device = device;
    this.#upload = new Upload(device, scene, options);
    this.#hasSolids = options.solids;
    this.#batchLayout = computeLayout(device, ["uniform", "read-only-storage", "storage"]);
    /** The point of the world that rays and points count from. It is 0 unless the scene is far away, or a blob has another. */
    this.origin = this.#upload.origin;
    /** The uniform buffer, and then the read-only storage buffers, in the order of their bindings. */
    this.buffers = this.#upload.buffers;
    /** The layout of `bindGroup`, which compute and fragment stages see. */
    this.bindGroupLayout = device.createBindGroupLayout({ entries: this.layoutEntries() });
    if (options.dynamic) this.#upload.update();
    /** The scene's buffers, as `library` reads them. */
    this.bindGroup = this.#newGroup();
  }

  get #live() {
    if (this.#upload.isDestroyed) throw new BlobError("destroyed", "the tracer was destroyed");
    return this.#upload;
  }

  #newGroup() {
    return this.#device.createBindGroup({ layout: this.bindGroupLayout, entries: this.bindGroupEntries() });
  }

  /**
   * The scene's entries for a layout of your own.
   * @returns {GPUBindGroupLayoutEntry[]}
   */
  layoutEntries(firstBinding = 0) {
    const visibility = GPUShaderStage.COMPUTE | GPUShaderStage.FRAGMENT;
    return this.buffers.map((_, index) => ({ binding: firstBinding + index, visibility, buffer: { type: index ? "read-only-storage" : "uniform" } }));
  }

  /**
   * The scene's buffers for a bind group of your own.
   * @returns {GPUBindGroupEntry[]}
   */
  bindGroupEntries(firstBinding = 0) {
    return this.buffers.map((buffer, index) => ({ binding: firstBinding + index, resource: { buffer } }));
  }

  /**
   * The WGSL for tracing from your own shader. With `filter`, define `bxw_filter`. With custom primitives, define `bxw_intersect`.
   * @param {{group?: number, firstBinding?: number, filter?: boolean}} [options]
   */
  library(options) {
    return this.#live.wgsl("library", options);
  }

  /** Submits the passes that bring a `dynamic` tracer up to date with its scene. Returns true if that replaced `buffers` and `bindGroup`. */
  update() {
    const isReplaced = this.#live.update();
    if (isReplaced) this.bindGroup = this.#newGroup();
    return isReplaced;
  }

  /**
   * Records a pass that writes a hit of 20 bytes for each ray of 32. Both buffers need the `STORAGE` usage.
   * @param {GPUCommandEncoder} encoder
   * @param {GPUBuffer} rays
   * @param {GPUBuffer} hits
   * @param {RayQuery & {count?: number}} [query] By default, every ray in the buffer is traced.
   */
  record(encoder, rays, hits, query = {}) {
    this.#record(encoder, rays, hits, query.count, this.#rays(query));
  }

  /**
   * As `record`, for points of 12 bytes. A hit is on the closest triangle, and its `t` is the distance.
   * @param {GPUCommandEncoder} encoder
   * @param {GPUBuffer} points
   * @param {GPUBuffer} hits
   * @param {PointQuery & {count?: number}} [query]
   */
  recordDistances(encoder, points, hits, query = {}) {
    this.#record(encoder, points, hits, query.count, this.#points(query));
  }

  /**
   * Traces any number of rays, each eight floats: origin, `t_min`, direction, `t_max`.
   * It rejects if the tracer was destroyed, the device refuses the work, or its driver cuts a ray short.
   * @param {Float32Array} rays
   * @param {RayQuery} [query]
   */
  async trace(rays, query = {}) {
    return this.#roundTrip(rays, this.#rays(query));
  }

  /**
   * As `trace`, for points of three floats.
   * @param {Float32Array} points
   * @param {PointQuery} [query]
   */
  async distances(points, query = {}) {
    return this.#roundTrip(points, this.#points(query));
  }

  /** Frees the scene's buffers. */
  destroy() {
    this.#upload.destroy();
  }

  /** @type {(query: RayQuery) => Batch} */
  #rays({ anyHit = false, mask = ALL, side = "double" }) {
    if (this.#live.hasCustom) throw new BlobError("untraceable", "it has custom primitives, which only your own shader can trace");
    // These are BXW_CULL_BACK and BXW_CULL_FRONT.
    const uniform = Uint32Array.of(2 * sideOf(side), mask, 0, 0);
    return { module: "rays", entryPoint: anyHit ? "bxw_any_hits" : "bxw_closest_hits", uniform, floats: 8 };
  }

  /** @type {(query: PointQuery) => Batch} */
  #points({ signed = false, mask = ALL, maxDistance = Infinity }) {
    if (signed && !this.#hasSolids) throw new TypeError("signed distances need a tracer that was made with `solids: true`");
    const uniform = Uint32Array.of(0, mask, 0, 0);
    new Float32Array(uniform.buffer)[2] = maxDistance;
    return { module: "points", entryPoint: signed ? "bxw_signed_distances" : "bxw_distances", uniform, floats: 3 };
  }

  /** @type {(queries: Float32Array, batch: Batch) => Promise<import("./readback.js").Hits>} */
  #roundTrip(queries, batch) {
    return roundTrip(this.#device, queries, batch.floats, (encoder, input, hits, count) => this.#record(encoder, input, hits, count, batch));
  }

  /** @type {(encoder: GPUCommandEncoder, input: GPUBuffer, hits: GPUBuffer, count: number | undefined, batch: Batch) => void} */
  #record(encoder, input, hits, count, { module, entryPoint, uniform, floats }) {
    const device = this.#device;
    const upload = this.#live;
    const stride = 4 * floats;
    const total = count ?? Math.floor(input.size / stride);
    if (!(total * stride <= input.size && total * HIT_BYTES <= hits.size)) throw new RangeError(`${total} queries need buffers of ${total * stride} and ${total * HIT_BYTES} bytes`);
    const pipeline =
      this.#pipelines.get(entryPoint) ??
      device.createComputePipeline({
        layout: device.createPipelineLayout({ bindGroupLayouts: [this.bindGroupLayout, this.#batchLayout] }),
        compute: { module: device.createShaderModule({ code: upload.wgsl(module) }), entryPoint },
      });
    this.#pipelines.set(entryPoint, pipeline);

    const query = { buffer: bufferOf(device, uniform) };
    // A multiple of 64 queries keeps every offset a multiple of 256 bytes.
    const step = LANES * Math.min(device.limits.maxComputeWorkgroupsPerDimension, Math.floor(device.limits.maxStorageBufferBindingSize / 32 / LANES));
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, this.bindGroup);
    for (let first = 0; first < total; first += step) {
      const size = Math.min(step, total - first);
      const part = (/** @type {GPUBuffer} */ buffer, /** @type {number} */ bytes) => ({ buffer, offset: first * bytes, size: size * bytes });
      pass.setBindGroup(1, groupOf(device, this.#batchLayout, [query, part(input, stride), part(hits, HIT_BYTES)]));
      pass.dispatchWorkgroups(Math.ceil(size / LANES));
    }
    pass.end();
  }
}
