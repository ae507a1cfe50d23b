// Traces a blob with the `ordered` kernel, which reads its sections as they are.

import * as wgsl from "../generated/wgsl.js";
import { records } from "./blob.js";
import { WORDS, check } from "./file.js";

const LANES = 64;
/** The rays in one submission: too few for a small GPU to be reset for taking too long. */
const SUBMISSION = 1 << 18;

/** @typedef {{t: Float32Array, u: Float32Array, v: Float32Array, triangle: Uint32Array, instance: Uint32Array}} Hits */

/** A scene on the GPU. */
export class Tracer {
  #device;
  #constants;
  #hasCustom;
  #isDestroyed = false;
  /** @type {GPUBuffer[]} */
  #buffers;
  /** @type {Map<boolean, Promise<GPUComputePipeline>>} */
  #pipelines = new Map();

  /**
   * Uploads a blob. Throws a `BlobError` if it has no geometry, or does not fit two bindings.
   * @param {GPUDevice} device
   * @param {import("./blob.js").BoxwoodBlob} blob
   */
  constructor(device, blob) {
    check(blob.hasGeometry, "it was saved without its geometry", "untraceable");
    const { SCEN: scene, NODE, ORDR, POSN, TRIS, MESH, PART, PLAC, INST } = blob.sections;
    const [nodes, data] = [[NODE], [ORDR, POSN, TRIS, MESH, PART, PLAC, INST]].map(layOut);
    const needed = Math.max(nodes.size, data.size);
    const limit = Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize);
    check(needed <= limit, `it needs a buffer of ${needed} bytes, and the device allows ${limit}`, "too-large");

    // The scene's record starts with that of its top-level tree.
    const { BxwScene, BxwMeshRecord, BxwTreeRecord, BxwSpan } = wgsl;
    const uniform = new Uint32Array(BxwScene.words);
    uniform[BxwScene.top_nodes] = scene[BxwTreeRecord.nodes + BxwSpan.first];
    uniform[BxwScene.top_node_count] = scene[BxwTreeRecord.nodes + BxwSpan.count];
    uniform[BxwScene.top_order] = scene[BxwTreeRecord.order + BxwSpan.first];
    const tables = /** @type {const} */ (["order", "positions", "triangles", "meshes", "parts", "placements", "instances"]);
    tables.forEach((table, index) => (uniform[BxwScene[table]] = data.writes[index].offset / 16));
    uniform[BxwScene.instance_count] = INST.length / WORDS.INST;
    new Float32Array(uniform.buffer)[BxwScene.vertex_rounding] = hasMovedParts(blob) ? 2 ** -23 : 0;
    this.#buffers = [layOut([uniform]), nodes, data].map(({ size, writes }, index) => {
      const buffer = device.createBuffer({ size, usage: GPUBufferUsage.COPY_DST | (index ? GPUBufferUsage.STORAGE : GPUBufferUsage.UNIFORM) });
      writes.forEach(({ offset, words }) => device.queue.writeBuffer(buffer, offset, words));
      return buffer;
    });
    /** The layout of `bindGroup`, which compute and fragment stages see. */
    this.bindGroupLayout = layoutOf(device, GPUShaderStage.COMPUTE | GPUShaderStage.FRAGMENT, ["uniform", "read-only-storage", "read-only-storage"]);
    /** The scene's buffers, as `library` reads them. */
    this.bindGroup = groupOf(device, this.bindGroupLayout, this.#buffers.map((buffer) => ({ buffer })));

    const meshes = records(blob.sections, "MESH");
    const stack = meshes.reduce((depth, mesh) => Math.max(depth, mesh[BxwMeshRecord.tree + BxwTreeRecord.depth]), 0) + scene[BxwTreeRecord.depth] + 1;
    const unhittable = meshes.some((mesh) => mesh[BxwMeshRecord.flags] & wgsl.BXW_MESH_DEFORMABLE && mesh[BxwMeshRecord.unhittable] > 0);
    this.#constants = { STACK: `${stack}u`, LANES: `${LANES}u`, INSTANCED: !blob.isFlat, INDEXED: true, CUSTOM: blob.hasCustom, UNHITTABLE: unhittable, COUNT: false };
    this.#device = device;
    this.#hasCustom = blob.hasCustom;
  }

  /**
   * The WGSL for tracing from your own shader, with `bindGroup` at index `group`.
   * With `filter`, define `bxw_filter`. With custom primitives, define `bxw_intersect`.
   * @param {{group?: number, filter?: boolean}} [options]
   */
  library({ group = 0, filter = false } = {}) {
    const constants = Object.entries({ ...this.#constants, GROUP: `${Number(group)}u`, BINDING: "0u", FILTER: Boolean(filter), HARDWARE: false });
    const head = constants.map(([name, value]) => `const BXW_${name} = ${value};\n`).join("");
    return head + wgsl.library + (filter ? "" : wgsl.noFilter) + (this.#hasCustom ? "" : wgsl.noCustom);
  }

  /**
   * Traces any number of rays, each eight floats: origin, `t_min`, direction, `t_max`.
   * It rejects if the tracer was destroyed, the device refuses the work, or its driver cuts a ray short.
   * @param {Float32Array} rays
   * @param {{anyHit?: boolean, mask?: number}} [query]
   * @returns {Promise<Hits>}
   */
  async trace(rays, { anyHit = false, mask = 0xffffffff } = {}) {
    check(!this.#hasCustom, "it has custom primitives, which only your own shader can trace", "untraceable");
    if (!(rays instanceof Float32Array)) throw new TypeError("rays must be a Float32Array; subtract `blob.origin` from their origins, and then narrow them");
    if (rays.length % 8 !== 0) throw new RangeError(`${rays.length} floats are not whole rays of 8`);
    const device = this.#device;
    const count = rays.length / 8;
    const { STORAGE, UNIFORM, COPY_DST, COPY_SRC, MAP_READ } = GPUBufferUsage;
    const pipeline = await this.#pipeline(anyHit);
    const step = Math.min(Math.max(count, 1), SUBMISSION);
    const sizes = [[16, UNIFORM], [32 * step, STORAGE], [20 * step, STORAGE | COPY_SRC], [20 * step, MAP_READ]];
    const buffers = await this.#watched(() => sizes.map(([size, usage]) => device.createBuffer({ size, usage: usage | COPY_DST })));
    const [query, input, output, mapped] = buffers;
    const columns = Array.from({ length: 5 }, () => new Uint32Array(count));
    device.queue.writeBuffer(query, 0, Uint32Array.of(0, mask));
    try {
      for (let first = 0; first < count; first += step) {
        const size = Math.min(step, count - first);
        await this.#watched(() => {
          device.queue.writeBuffer(input, 0, /** @type {Float32Array<ArrayBuffer>} */ (rays), 8 * first, 8 * size);
          const encoder = device.createCommandEncoder();
          const pass = encoder.beginComputePass();
          pass.setPipeline(pipeline);
          pass.setBindGroup(0, this.bindGroup);
          pass.setBindGroup(1, groupOf(device, pipeline.getBindGroupLayout(1), [{ buffer: query }, { buffer: input, size: 32 * size }, { buffer: output }]));
          pass.dispatchWorkgroups(Math.ceil(size / LANES));
          pass.end();
          encoder.copyBufferToBuffer(output, 0, mapped, 0, 20 * size);
          device.queue.submit([encoder.finish()]);
        });
        await mapped.mapAsync(GPUMapMode.READ);
        new Uint32Array(mapped.getMappedRange(0, 20 * size)).forEach((word, at) => (columns[at % 5][first + Math.floor(at / 5)] = word));
        mapped.unmap();
      }
    } finally {
      buffers.forEach((buffer) => buffer.destroy());
    }
    const [t, u, v] = columns.map((column) => new Float32Array(column.buffer));
    check(!t.some(Number.isNaN), "the driver stopped a ray before it was done", "device");
    return { t, u, v, triangle: columns[3], instance: columns[4] };
  }

  /** Frees the scene's buffers. */
  destroy() {
    this.#isDestroyed = true;
    this.#buffers.forEach((buffer) => buffer.destroy());
  }

  /**
   * Runs `work`, and rejects if the device reports an error in it. Left alone, the hits would read as zeros.
   * @template T
   * @param {() => T} work
   */
  async #watched(work) {
    check(!this.#isDestroyed, "the tracer was destroyed", "destroyed");
    const kinds = /** @type {const} */ (["validation", "internal", "out-of-memory"]);
    let reports, result;
    kinds.forEach((kind) => this.#device.pushErrorScope(kind));
    try {
      result = work();
    } finally {
      reports = kinds.map(() => this.#device.popErrorScope());
    }
    const error = (await Promise.all(reports)).find((report) => report);
    check(!error, `the device refused the work: ${error?.message}`, "device");
    return result;
  }

  /** @param {boolean} anyHit */
  #pipeline(anyHit) {
    const device = this.#device;
    const pipeline = this.#pipelines.get(anyHit) ?? device.createComputePipelineAsync({
      layout: device.createPipelineLayout({
        bindGroupLayouts: [this.bindGroupLayout, layoutOf(device, GPUShaderStage.COMPUTE, ["uniform", "read-only-storage", "storage"])],
      }),
      compute: { module: device.createShaderModule({ code: this.library() + wgsl.batch }), entryPoint: anyHit ? "bxw_any_hits" : "bxw_closest_hits" },
    });
    this.#pipelines.set(anyHit, pipeline);
    return pipeline;
  }
}

/**
 * Whether merging transformed any object's vertices, and so rounded them.
 * @param {import("./blob.js").BoxwoodBlob} blob
 */
function hasMovedParts({ sections: { PART } }) {
  const identity = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0];
  const floats = new Float32Array(PART.buffer, PART.byteOffset, PART.length);
  const transform = 4 * wgsl.BXW_PART_TRANSFORM;
  return floats.some((value, at) => at % WORDS.PART >= transform && value !== identity[(at % WORDS.PART) - transform]);
}

/**
 * Lays arrays end to end, each from a multiple of 16 bytes.
 * @param {Uint32Array<ArrayBuffer>[]} arrays
 */
function layOut(arrays) {
  let size = 0;
  const writes = arrays.map((words) => {
    const offset = size;
    size += Math.ceil(words.length / 4) * 16;
    return { offset, words };
  });
  return { size: Math.max(size, 16), writes };
}

/** @type {(device: GPUDevice, visibility: number, types: GPUBufferBindingType[]) => GPUBindGroupLayout} */
const layoutOf = (device, visibility, types) =>
  device.createBindGroupLayout({ entries: types.map((type, binding) => ({ binding, visibility, buffer: { type } })) });

/** @type {(device: GPUDevice, layout: GPUBindGroupLayout, resources: GPUBufferBinding[]) => GPUBindGroup} */
const groupOf = (device, layout, resources) =>
  device.createBindGroup({ layout, entries: resources.map((resource, binding) => ({ binding, resource })) });
