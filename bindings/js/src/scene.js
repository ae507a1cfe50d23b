// A scene on the CPU: its calls, and their documentation.

import { BlobError, text } from "./abi.js";
import { ALL, buildRequest, bytesOf, matrixOf, sideOf, writeVector } from "./arguments.js";
import { bakeInWorker, core, unfreed } from "./runtime.js";

/** @typedef {import("./arguments.js").Vector} Vector */
/** @typedef {import("./arguments.js").SceneObject} SceneObject */
/** @typedef {[number, number, number]} Triple */

/**
 * @typedef {object} Hit
 * @property {number} t How far along the ray, in lengths of its direction; or the distance from a point.
 * @property {Triple} point
 * @property {Triple} normal The triangle's unit normal, out of its front face.
 * @property {number} u The barycentric weight of the triangle's second corner.
 * @property {number} v That of its third.
 * @property {number} triangle Its number within the object.
 * @property {number} instance The object's number.
 */

/**
 * @typedef {object} Contact
 * @property {number} t The share of the motion that is free, from 0 to 1.
 * @property {Triple} point The point of the scene that is touched.
 * @property {Triple} normal The unit direction from there to the shape.
 * @property {number} depth How deep the shape starts in what it touches.
 * @property {number} triangle
 * @property {number} instance
 */

/**
 * @typedef {object} RayOptions
 * @property {number} [near] The least `t`. By default 0, and never less.
 * @property {number} [far] The greatest `t`. By default there is none.
 * @property {import("./arguments.js").Side} [side] Which side of a triangle is hit. From the front, its corners run anticlockwise.
 * @property {number} [mask] Only objects whose mask shares a bit with this are seen.
 */

/**
 * @typedef {object} BuildOptions
 * @property {import("./arguments.js").Quality} [quality] Trades the time to build for the time to query. By default `fast`; take `balanced` for tracing on the GPU.
 * @property {boolean} [worker] Whether to build off this thread.
 * @property {(fraction: number) => void} [onProgress] Hears from a build in a worker.
 */

const ANSWER = 11;

/** @type {(all: Float64Array, at?: number) => Hit} */
const hitOf = (all, at = 0) => ({
  t: all[at],
  point: [all[at + 1], all[at + 2], all[at + 3]],
  normal: [all[at + 4], all[at + 5], all[at + 6]],
  u: all[at + 7],
  v: all[at + 8],
  triangle: all[at + 9],
  instance: all[at + 10],
});

/**
 * For `tracer.js`: a scene's instance, its address there, and how often it has been edited.
 * @type {(scene: Scene) => {wasm: import("./abi.js").Instance, address: number, edits: number}}
 */
export let stateOf;

/** Triangle meshes, ready for queries. Coordinates are the world's, and a ray or a point that is not finite misses. */
export class Scene {
  #wasm = core().instance;
  #address;
  #edits = 0;
  #shared = new Float64Array();
  /** @type {{instances: number[], names: string[]} | undefined} */
  #objects;

  static {
    stateOf = (scene) => ({ wasm: scene.#wasm, address: scene.#live, edits: scene.#edits });
  }

  /**
   * @private
   * @param {number} address
   */
  constructor(address) {
    if (typeof address !== "number") throw new TypeError("use `await Scene.open(bytes)` or `await Scene.build(geometry)`");
    this.#address = this.#wasm.check(address);
    unfreed.register(this, this.#wasm.calls.free.bind(null, address), this);
  }

  /**
   * Opens the bytes of a `.bxw` blob, plain or compact. They are copied.
   * @param {ArrayBufferLike | ArrayBufferView} bytes
   */
  static async open(bytes) {
    const { instance } = core();
    return new Scene(instance.calls.open(instance.put([bytesOf(bytes)])));
  }

  /**
   * Builds one mesh, or a list of objects, which are numbered in order. The arrays are copied.
   * @param {SceneObject | SceneObject[]} objects
   * @param {BuildOptions} [options]
   */
  static async build(objects, { quality = "fast", worker = false, onProgress } = {}) {
    const { module, instance } = core();
    const request = buildRequest([objects].flat(), quality);
    if (worker) return Scene.open((await bakeInWorker(module, request, onProgress))[0]);
    return new Scene(instance.calls.build(instance.put(request)));
  }

  get #live() {
    if (!this.#address) throw new BlobError("freed", "the scene has been freed");
    return this.#address;
  }

  /** The numbers through which a query passes. Growing the memory empties any view of it. */
  get #numbers() {
    if (!this.#shared.length) this.#shared = new Float64Array(this.#wasm.memory.buffer, this.#wasm.calls.numbers() >>> 0, ANSWER);
    return this.#shared;
  }

  /** @type {(call: (...values: number[]) => number, origin: Vector, direction: Vector, options: RayOptions) => number} */
  #cast(call, origin, direction, { near = 0, far = Infinity, side = "double", mask = ALL }) {
    const given = this.#numbers;
    writeVector(given, 0, origin);
    writeVector(given, 3, direction);
    return call(this.#live, near, far, sideOf(side), mask);
  }

  /**
   * The nearest hit of the ray `origin + t * direction`, or null.
   * @param {Vector} origin
   * @param {Vector} direction
   * @param {RayOptions} [options]
   */
  raycast(origin, direction, options = {}) {
    return this.#cast(this.#wasm.calls.raycast, origin, direction, options) ? hitOf(this.#numbers) : null;
  }

  /**
   * Whether the ray hits anything, which is quicker to find.
   * @param {Vector} origin
   * @param {Vector} direction
   * @param {RayOptions} [options]
   */
  occluded(origin, direction, options = {}) {
    return Boolean(this.#cast(this.#wasm.calls.occluded, origin, direction, options));
  }

  /**
   * Every place where the ray crosses a surface, from near to far. An edge or a vertex counts once.
   * @param {Vector} origin
   * @param {Vector} direction
   * @param {RayOptions} [options]
   */
  raycastAll(origin, direction, options = {}) {
    const all = new Float64Array(this.#wasm.take(this.#cast(this.#wasm.calls.raycast_all, origin, direction, options))[0].buffer);
    return Array.from({ length: all.length / ANSWER }, (_, index) => hitOf(all, ANSWER * index));
  }

  /**
   * The nearest point of the scene, or null. A small `maxDistance` is much quicker.
   * @param {Vector} point
   * @param {{maxDistance?: number, mask?: number}} [options]
   */
  closestPoint(point, { maxDistance = Infinity, mask = ALL } = {}) {
    writeVector(this.#numbers, 0, point);
    if (!this.#wasm.calls.closest_point(this.#live, maxDistance, mask)) return null;
    const hit = hitOf(this.#numbers);
    return Object.assign(hit, { distance: hit.t });
  }

  /**
   * Whether a point is inside a solid, even one with holes or flipped faces.
   * @param {Vector} point
   * @param {{mask?: number}} [options]
   */
  contains(point, { mask = ALL } = {}) {
    writeVector(this.#numbers, 0, point);
    return Boolean(this.#wasm.calls.contains(this.#live, mask));
  }

  /**
   * As `capsuleCast`, for a sphere.
   * @param {Vector} center
   * @param {number} radius
   * @param {Vector} motion
   * @param {{mask?: number}} [options]
   */
  sphereCast(center, radius, motion, options) {
    return this.capsuleCast(center, center, radius, motion, options);
  }

  /**
   * The first contact of a capsule that moves by `motion`, or null. A touch counts only if the motion goes deeper.
   * @param {Vector} a The centre of one cap.
   * @param {Vector} b That of the other.
   * @param {number} radius
   * @param {Vector} motion
   * @param {{mask?: number}} [options]
   * @returns {Contact | null}
   */
  capsuleCast(a, b, radius, motion, { mask = ALL } = {}) {
    if (!(radius >= 0)) throw new RangeError(`the radius is ${radius}, and must be 0 or more`);
    [a, b, motion].forEach((vector, index) => writeVector(this.#numbers, 3 * index, vector));
    if (!this.#wasm.calls.capsule_cast(this.#live, radius, mask)) return null;
    const { t, point, normal, u: depth, triangle, instance } = hitOf(this.#numbers);
    return { t, point, normal, depth, triangle, instance };
  }

  /**
   * Places an object. The matrix takes its own vertices to the world, in place of the one that it had.
   * @param {number} instance
   * @param {import("./arguments.js").Matrix} matrix
   */
  setTransform(instance, matrix) {
    const target = this.#target(instance);
    this.#edits++;
    this.#wasm.check(this.#wasm.calls.set_transform(this.#wasm.put([matrixOf(matrix)]), ...target));
  }

  /**
   * An object's matrix, column by column.
   * @param {number} instance
   */
  getTransform(instance) {
    const columns = new Float64Array(this.#wasm.take(this.#wasm.calls.transform(...this.#target(instance)))[0].buffer);
    return [0, 3, 6, 9].flatMap((at) => [...columns.subarray(at, at + 3), Number(at === 9)]);
  }

  /**
   * Shows an object only to queries whose mask shares a bit with `mask`. 0 hides it.
   * @param {number} instance
   * @param {number} mask
   */
  setMask(instance, mask) {
    this.#edits++;
    this.#wasm.check(this.#wasm.calls.set_mask(...this.#target(instance), mask));
  }

  /**
   * An object's own mesh and its matrix, to draw it from. A mesh far from its origin is centred, so that 32 bits hold it.
   * @param {number} instance
   */
  geometry(instance = 0) {
    const [vertices, corners] = this.#wasm.take(this.#wasm.calls.geometry(...this.#target(instance)));
    const precise = new Float64Array(vertices.buffer);
    const matrix = this.getTransform(instance);
    const pivot = [0, 1, 2].map((axis) => pivotOf(precise, axis));
    pivot.forEach((offset, axis) => [0, 1, 2].forEach((row) => (matrix[12 + row] += matrix[4 * axis + row] * offset)));
    return { positions: new Float32Array(precise.map((value, at) => value - pivot[at % 3])), indices: new Uint32Array(corners.buffer), matrix };
  }

  /** @param {number} instance */
  #target(instance) {
    if (instance >>> 0 !== instance) throw new RangeError(`${instance} is not an object's number`);
    return [this.#live, instance];
  }

  get #listed() {
    const address = this.#live;
    if (this.#objects) return this.#objects;
    const [numbers, ...names] = this.#wasm.take(this.#wasm.calls.names(address));
    return (this.#objects = { instances: [...new Uint32Array(numbers.buffer)], names: names.map(text) });
  }

  /** The objects' numbers: 0, 1, 2 and so on, unless a blob came with others. */
  get instances() {
    return this.#listed.instances;
  }

  /** Each object's name, in the order of `instances`. */
  get names() {
    return this.#listed.names;
  }

  /** The box around the scene. In an empty one, `min` is above `max`. */
  get bounds() {
    const corners = [...new Float64Array(this.#wasm.take(this.#wasm.calls.bounds(this.#live))[0].buffer)];
    return { min: corners.slice(0, 3), max: corners.slice(3) };
  }

  /** The scene as it now is, as a blob. A compact one is about a tenth of the size, and loses nothing. */
  toBytes({ compact = false } = {}) {
    return this.#wasm.take(this.#wasm.calls.to_bytes(this.#live, Boolean(compact)))[0];
  }

  /** Frees the scene now, and not when it is collected. */
  free() {
    if (unfreed.unregister(this)) this.#wasm.calls.free(this.#address);
    this.#address = 0;
  }
}

/**
 * The middle of the vertices on one axis, if that is so far out that rounding would cost them ten bits, or else 0.
 * @param {Float64Array} positions
 * @param {number} axis
 */
function pivotOf(positions, axis) {
  let [least, greatest] = [Infinity, -Infinity];
  let isExact = true;
  for (let at = axis; at < positions.length; at += 3) {
    if (!Number.isFinite(positions[at])) continue;
    least = Math.min(least, positions[at]);
    greatest = Math.max(greatest, positions[at]);
    isExact &&= Math.fround(positions[at]) === positions[at];
  }
  return !isExact && Math.abs(least + greatest) > 2048 * (greatest - least) ? Math.fround((least + greatest) / 2) : 0;
}
