// A validated blob. docs/format.md gives the meaning of each word of a record.

import { WORDS, check, readSections } from "./file.js";

/** @typedef {import("./file.js").Sections} Sections */

/** The `triangle` and the `instance` of a ray that hit nothing. */
export const NONE = 0xffffffff;

/** A scene that is safe to trace: every index is in range, and every tree is as deep as it says. */
export class BoxwoodBlob {
  /**
   * Checks the bytes of a `.bxw` file, and keeps them, with no copy if they are aligned. Throws a `BlobError`.
   * @param {ArrayBuffer | Uint8Array} file
   */
  constructor(file) {
    if (!(file instanceof ArrayBuffer || file instanceof Uint8Array)) throw new TypeError("a blob opens from an ArrayBuffer or a Uint8Array");
    const bytes = /** @type {Uint8Array<ArrayBuffer>} */ (ArrayBuffer.isView(file) && file.byteOffset % 8 === 0 ? file : new Uint8Array(file));
    const { sections, appSections } = readSections(bytes);
    /** Each section's raw words, by its tag in the file. */
    this.sections = sections;
    /** The sections that an application added, in the file's order. */
    this.appSections = appSections;
    const { SCEN: scene, ORIG, PLAC, PIVT, RESD } = this.sections;
    /** Where the blob's own origin is in the world. Rays are relative to it. */
    this.origin = ORIG.length ? [...new Float64Array(ORIG.buffer, ORIG.byteOffset, 3)] : [0, 0, 0];
    /** The box around the scene. In an empty scene, `min` is above `max`. */
    this.bounds = { min: [...floats(scene).subarray(6, 9)], max: [...floats(scene).subarray(9, 12)] };
    /** Whether the vertices and triangles were saved. */
    this.hasGeometry = !(scene[12] & 1);
    /** Whether there is one unmoved, unmasked placement, and so no top level (TLAS). */
    this.isFlat = PLAC.length === WORDS.PLAC && PLAC[2] === NONE && floats(PLAC).subarray(16).every((value, at) => value === Number(at % 4 === 0));
    const meshes = records(this.sections, "MESH");
    /** Whether some primitives are not triangles. */
    this.hasCustom = meshes.some((mesh) => mesh[14] & 2);

    check(this.origin.every(Number.isFinite), "its origin is not finite", "bad-section");
    const areWhole = areOffsets(PIVT, meshes.length) && areOffsets(RESD, PLAC.length / WORDS.PLAC);
    check(areWhole, "its pivots or residuals are not one finite vector for each record", "bad-section");
    checkSpans(this.sections, meshes, this.hasGeometry);
    meshes.forEach((mesh) => checkMesh(this.sections, mesh));
    checkInstances(this.sections, meshes);
    const isEmpty = this.bounds.min.every((value, k) => value === Infinity && this.bounds.max[k] === -Infinity);
    check(scene[12] < 2 && (isEmpty || isBox(floats(scene), 6, 9)), "the scene has unknown flags, or bad bounds");
    check(scene[5] < 2 && !(this.isFlat && scene[1] > 0), "the top level has the wrong shape");
    checkTree(this.sections, scene, PLAC.length / WORDS.PLAC);
  }
}

/** @param {Uint32Array} words */
const floats = (words) => new Float32Array(words.buffer, words.byteOffset, words.length);

/** @type {(words: Uint32Array, count: number) => boolean} */
const areOffsets = (words, count) => [0, 3 * count].includes(words.length) && floats(words).every(Number.isFinite);

/**
 * @param {Sections} sections
 * @param {keyof Sections} tag
 */
export const records = (sections, tag) =>
  Array.from({ length: sections[tag].length / WORDS[tag] }, (_, at) => run(sections, tag, at, 1));

/** @type {(sections: Sections, tag: keyof Sections, first: number, count: number) => Uint32Array} */
const run = (sections, tag, first, count) => sections[tag].subarray(first * WORDS[tag], (first + count) * WORDS[tag]);

/** @type {(values: Float32Array, min: number, max: number) => boolean} */
function isBox(values, min, max) {
  for (let k = 0; k < 3; k++) {
    if (!(-Infinity < values[min + k] && values[min + k] <= values[max + k] && values[max + k] < Infinity)) return false;
  }
  return true;
}

/** @type {(sections: Sections, meshes: Uint32Array[], hasGeometry: boolean) => void} */
function checkSpans(sections, meshes, hasGeometry) {
  const trees = [...meshes, sections.SCEN];
  const stored = hasGeometry ? meshes : [];
  /** @type {[keyof Sections, Uint32Array[], number][]} */
  const all = [["NODE", trees, 0], ["ORDR", trees, 2], ["PART", meshes, 6], ["TRIS", stored, 8], ["POSN", stored, 10]];
  for (const [tag, owners, at] of all) {
    const end = owners.reduce((next, owner) => (owner[at] === next ? next + owner[at + 1] : NaN), 0);
    check(end === sections[tag].length / WORDS[tag], `the spans into ${tag} do not fill it in turn`);
  }
}

/** @type {(sections: Sections, tree: Uint32Array, primitives: number) => void} */
function checkTree(sections, [firstNode, nodeCount, firstSlot, slotCount, recordedDepth, maxLeaf], primitives) {
  const nodes = run(sections, "NODE", firstNode, nodeCount);
  // Stacks with an entry for each left child on the path from the root: its right sibling's index, and their depth.
  const boxes = floats(nodes);
  const ends = [nodeCount];
  const depths = [0];
  let [depth, deepest, largest, slots] = [0, 0, 0, 0];
  for (let at = 0; at < nodeCount; at++) {
    const index = nodes[8 * at + 3], count = nodes[8 * at + 7], end = ends[ends.length - 1];
    check(isBox(boxes, 8 * at, 8 * at + 4), "a box is not finite, or is inside out");
    if (count === 0) {
      check(at + 1 < index && index < end && depth < 64, "a tree is not in preorder, or is too deep");
      ends.push(index);
      depths.push(++depth);
      continue;
    }
    check(at + 1 === end && index === slots && count <= 255, "a leaf is out of turn, or too large");
    slots += count;
    deepest = Math.max(deepest, depth);
    largest = Math.max(largest, count);
    ends.pop();
    depth = depths.pop() ?? 0;
  }
  check(slots === slotCount && deepest === recordedDepth && largest === maxLeaf, "a tree is not as its record says");
  check(run(sections, "ORDR", firstSlot, slotCount).every((number) => number < primitives), "a slot is out of range");
}

/** @type {(sections: Sections, mesh: Uint32Array) => void} */
function checkMesh(sections, mesh) {
  const [firstPart, partCount, firstTriangle, triangles, , vertices, primitives, unhittable, flags, reserved] = mesh.subarray(6);
  check(flags < 8 && reserved === 0, "a mesh has unknown flags");
  check(primitives < 2 ** 31 && unhittable <= primitives && triangles === (flags & 2 ? 0 : primitives), "a mesh's counts do not agree");
  check(run(sections, "TRIS", firstTriangle, triangles).every((vertex) => vertex < vertices), "a vertex number is out of range");
  let covered = 0;
  for (let index = firstPart; index < firstPart + partCount; index++) {
    const [first, count, , partFlags] = run(sections, "PART", index, 1);
    check(partFlags < 4 && first === covered, "a part has unknown flags, or is out of turn");
    covered += count;
  }
  check(covered === primitives, "a mesh's parts do not cover it");
  checkTree(sections, mesh, primitives);
}

/** @type {(sections: Sections, meshes: Uint32Array[]) => void} */
function checkInstances({ PLAC, INST, PART }, meshes) {
  let placed = 0;
  for (let at = 0; at < PLAC.length; at += WORDS.PLAC) {
    check(PLAC[at] < meshes.length && PLAC[at + 3] < 2, "a placement has no mesh, or unknown flags");
    placed += meshes[PLAC[at]][7];
  }
  check(placed === INST.length / WORDS.INST, "the instances are not the placed parts");
  for (let at = 0; at < INST.length; at += WORDS.INST) {
    const number = INST[at], placement = INST[at + 1] * WORDS.PLAC, part = INST[at + 2];
    check(number < (INST[at + WORDS.INST] ?? NONE), "instance numbers do not rise");
    check(placement < PLAC.length, "an instance has no placement");
    const mesh = meshes[PLAC[placement]];
    check(part >= mesh[6] && part < mesh[6] + mesh[7], "an instance has no part");
    check(number === PLAC[placement + 1] + PART[part * WORDS.PART + 2], "an instance has the wrong number");
  }
}
