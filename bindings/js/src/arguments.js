// Checks the caller's arguments, and puts them as WebAssembly takes them.

/** @typedef {ArrayLike<number> | {x: number, y: number, z: number}} Vector Three numbers, or an object such as three's `Vector3`. */
/** @typedef {ArrayLike<number> | {elements: ArrayLike<number>}} Matrix Sixteen numbers, column by column, or an object such as three's `Matrix4`. */
/** @typedef {"fast" | "balanced" | "best"} Quality */
/** @typedef {"double" | "front" | "back"} Side */

/**
 * @typedef {object} Geometry
 * @property {ArrayLike<number>} positions Three for each vertex. Any but a `Float32Array` keeps 64 bits.
 * @property {ArrayLike<number> | null} [indices] Three for each triangle. With none, each three vertices are one.
 */

/** @typedef {Geometry & {matrix?: Matrix, name?: string}} SceneObject Objects with the same arrays share one tree. */

/** The mask that sees every object. */
export const ALL = 0xffffffff;
const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

/** @type {(name: string, value: unknown, choices: readonly unknown[]) => number} */
function choose(name, value, choices) {
  const index = choices.indexOf(value);
  if (index < 0) throw new RangeError(`${name} is ${JSON.stringify(value)}, and must be one of ${choices.filter(Boolean).join(", ")}`);
  return index;
}

/** @type {(quality: Quality) => Uint8Array} */
export const qualityOf = (quality) => Uint8Array.of(choose("quality", quality, ["fast", "balanced", "best"]));

/** @type {(side: Side) => number} */
export const sideOf = (side) => choose("side", side, ["double", "front", "back"]);

/** @type {(numbers: Float64Array, at: number, vector: Vector) => void} */
export function writeVector(numbers, at, vector) {
  const { x = /** @type {number[]} */ (vector)[0], y = /** @type {number[]} */ (vector)[1], z = /** @type {number[]} */ (vector)[2] } = /** @type {{x?: number, y?: number, z?: number}} */ (vector);
  if (typeof x !== "number" || typeof y !== "number" || typeof z !== "number") throw new TypeError("a vector is three numbers, or has x, y and z");
  numbers[at] = x;
  numbers[at + 1] = y;
  numbers[at + 2] = z;
}

/** @param {Matrix} matrix */
export function matrixOf(matrix) {
  const numbers = Float64Array.from("elements" in matrix ? matrix.elements : matrix);
  const isAffine = [3, 7, 11, 15].every((at) => Math.abs(numbers[at] - IDENTITY[at]) <= 1e-6);
  if (numbers.length === 16 && isAffine && numbers.every(Number.isFinite)) return numbers;
  throw new RangeError("a matrix is 16 finite numbers, column by column: items 3, 7, 11 and 15 are 0, 0, 0 and 1");
}

/** @param {ArrayBufferLike | ArrayBufferView} bytes */
export function bytesOf(bytes) {
  if (ArrayBuffer.isView(bytes)) return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (typeof bytes?.byteLength === "number") return new Uint8Array(bytes);
  throw new TypeError("bytes are an ArrayBuffer or a Uint8Array");
}

/** @param {Geometry} geometry */
function meshParts({ positions, indices }) {
  if (!(positions?.length % 3 === 0)) throw new TypeError("positions must be a flat array, with three numbers for each vertex");
  const numbers = positions instanceof Float32Array || positions instanceof Float64Array ? positions : Float64Array.from(positions, (value) => (typeof value === "number" ? value : refuse("positions")));
  return [Uint8Array.of(Number(numbers instanceof Float64Array)), numbers, cornersOf(indices, positions.length / 3)];
}

/** @type {(indices: Geometry["indices"], vertices: number) => Uint32Array} */
function cornersOf(indices, vertices) {
  if (!indices) return new Uint32Array(vertices).map((_, at) => at);
  if (typeof indices.length !== "number") refuse("indices");
  if (indices instanceof Uint32Array) return indices;
  if (indices instanceof Uint16Array) return new Uint32Array(indices);
  return Uint32Array.from(indices, (index) => (index >>> 0 === index ? index : refuse("indices")));
}

/** @type {(name: string) => never} */
function refuse(name) {
  throw new TypeError(`${name} must be a flat array of ${name === "indices" ? "whole numbers from 0" : "numbers"}`);
}

/**
 * The message that `build_blob` in `scene.rs` reads.
 * @param {SceneObject[]} objects
 * @param {Quality} quality
 */
export function buildRequest(objects, quality) {
  /** @type {Map<unknown, Map<unknown, number>>} */
  const numbers = new Map();
  /** @type {ArrayBufferView[]} */
  const meshes = [];
  const placed = new Float64Array(17 * objects.length);
  objects.forEach((object, index) => {
    const byIndices = numbers.get(object.positions) ?? new Map();
    if (!byIndices.has(object.indices)) {
      numbers.set(object.positions, byIndices.set(object.indices, meshes.length / 3));
      meshes.push(...meshParts(object));
    }
    placed[17 * index] = byIndices.get(object.indices);
    placed.set(matrixOf(object.matrix ?? IDENTITY), 17 * index + 1);
  });
  const names = objects.map(({ name = "" }) => `${String(name).replaceAll("\0", "\ufffd")}\0`).join("");
  return [qualityOf(quality), placed, names, ...meshes];
}
