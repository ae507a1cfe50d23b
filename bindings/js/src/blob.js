// A validated blob, for the GPU alone. docs/format.md gives the meaning of its sections.

import { bytesOf } from "./arguments.js";
import { core } from "./runtime.js";

/** The newest format version that this package reads. */
export const FORMAT_VERSION = 1;
/** The `triangle` and the `instance` of a ray that hit nothing on the GPU. */
export const NONE = 0xffffffff;

const TAGS = ["SCEN", "ORIG", "NODE", "ORDR", "POSN", "TRIS", "MESH", "PART", "PLAC", "INST", "PIVT", "RESD"];

/** A blob that is safe to trace. Unlike a `Scene` it is not prepared for the CPU, and may have custom primitives. */
export class BoxwoodBlob {
  /**
   * Checks the bytes of a `.bxw` file, and keeps them, with no copy if they are plain and aligned. Throws a `BlobError`.
   * @param {ArrayBufferLike | ArrayBufferView} file
   */
  constructor(file) {
    const { instance } = core();
    const given = bytesOf(file);
    const [numbers, facts, unpacked] = instance.take(instance.calls.inspect(instance.put([given])));
    const points = [...new Float64Array(numbers.buffer)];
    /** The plain blob. */
    this.bytes = unpacked.length ? unpacked : given.byteOffset % 8 ? given.slice() : given;
    /** Where the blob's own origin is in the world. Rays are relative to it. */
    this.origin = points.slice(0, 3);
    /** The box around the scene, from that origin. In an empty scene, `min` is above `max`. */
    this.bounds = { min: points.slice(3, 6), max: points.slice(6) };
    /** Whether the vertices and triangles were saved. */
    this.hasGeometry = Boolean(facts[0]);
    /** Whether there is one unmoved, unmasked placement, and so no top level (TLAS). */
    this.isFlat = Boolean(facts[1]);
    /** Whether some primitives are not triangles. */
    this.hasCustom = Boolean(facts[2]);

    const table = listSections(this.bytes);
    const wordsOf = (bytes = this.bytes.subarray(0, 0)) => new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
    /** Each section's raw words, by its tag in the file. */
    this.sections = Object.fromEntries(TAGS.map((tag) => [tag, wordsOf(table.find((own) => own.tag === tag)?.bytes)]));
    /** The sections that an application added, in the file's order. */
    this.appSections = table.filter(({ tag }) => !/^[A-Z]{4}$/.test(tag));
  }
}

/** @param {Uint8Array} blob It has been checked. */
function listSections(blob) {
  const view = new DataView(blob.buffer, blob.byteOffset, blob.length);
  return Array.from({ length: view.getUint32(24, true) }, (_, index) => {
    const entry = 32 + 24 * index;
    const start = view.getUint32(entry + 8, true);
    return { tag: String.fromCharCode(...blob.subarray(entry, entry + 4)), bytes: blob.subarray(start, start + view.getUint32(entry + 16, true)) };
  });
}
