// Reads and checks a blob's header, its checksum and its table of sections.

/** The newest format version that this module reads. */
export const FORMAT_VERSION = 1;

/** The number of 32-bit words in a record of each section. */
export const WORDS = { SCEN: 15, ORIG: 6, NODE: 8, ORDR: 1, POSN: 3, TRIS: 3, MESH: 16, PART: 16, PLAC: 28, INST: 3, PIVT: 3, RESD: 3 };

/** @typedef {Record<keyof typeof WORDS, Uint32Array<ArrayBuffer>>} Sections */

/** @typedef {{ tag: string, bytes: Uint8Array<ArrayBuffer> }} AppSection */

/** Why bytes are not a blob, or a blob cannot be used. */
export class BlobError extends Error {
  /**
   * @param {string} code One of the error codes that the README lists.
   * @param {string} problem
   */
  constructor(code, problem) {
    super(problem);
    this.name = "BlobError";
    this.code = code;
  }
}

/**
 * @param {boolean} holds
 * @param {string} problem
 */
export function check(holds, problem, code = "invalid") {
  if (!holds) throw new BlobError(code, problem);
}

const MAGIC = [0x89, 0x42, 0x58, 0x57, 0x0d, 0x0a, 0x1a, 0x0a];
const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = (byte >>> 1) ^ (byte & 1 ? 0xedb88320 : 0);
  return byte;
});

/**
 * @param {Uint8Array<ArrayBuffer>} bytes The file, which must start at a multiple of 8 in its buffer.
 * @returns {{ sections: Sections, appSections: AppSection[] }}
 */
export function readSections(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const long = (/** @type {number} */ at) => Number(view.getBigUint64(at, true));
  check(bytes.subarray(0, 8).every((byte, at) => byte === MAGIC[at]), "it is not a Boxwood blob", "not-a-blob");
  check(bytes.length >= 32, "its header is cut short", "truncated");
  const version = view.getUint32(8, true);
  const length = long(16);
  check(version <= FORMAT_VERSION, `its format version, ${version}, needs a newer reader`, "newer-version");
  check(version > 0, "there is no format version 0");
  check(bytes.length === length, `it has ${bytes.length} bytes, and its header says ${length}`, bytes.length < length ? "truncated" : "too-long");
  let crc = -1;
  for (let at = 16; at < length; at++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[at]) & 0xff];
  check(~crc === view.getInt32(12, true), "it is damaged: its checksum is wrong", "checksum");

  const tableEnd = 32 + 24 * long(24);
  check(tableEnd <= length, "its table of sections runs past the end", "truncated");
  const found = new Map();
  const strides = new Map([...Object.entries(WORDS), ["DESC", 1 / 4]]);
  const appSections = [];
  for (let entry = 32, end = tableEnd; entry < tableEnd; entry += 24) {
    const tag = String.fromCharCode(...bytes.subarray(entry, entry + 4));
    const offset = long(entry + 8);
    const size = long(entry + 16);
    const name = `section ${JSON.stringify(tag)}`;
    const words = strides.get(tag);
    check(offset % 256 === 0 && offset >= end && offset + size <= length, `${name} is out of place`, "bad-section");
    end = offset + size;
    check(tag !== "CMPT" || !(bytes[entry + 4] & 1), "it is a compact blob; make it plain with `boxwood convert`", "compact");
    check(words !== undefined || !(bytes[entry + 4] & 1), `${name} needs a newer reader`, "unknown-section");
    if (!/^[A-Z]{4}$/.test(tag)) appSections.push({ tag, bytes: bytes.subarray(offset, end) });
    if (words === undefined) continue;
    check(["SCEN", "ORIG"].includes(tag) ? size === 4 * words : size % (4 * words) === 0, `${name} is not whole records`, "bad-section");
    check(!found.has(tag), `${name} appears twice`, "bad-section");
    found.set(tag, new Uint32Array(bytes.buffer, bytes.byteOffset + offset, Math.floor(size / 4)));
  }
  check(found.has("SCEN"), "its scene record is missing", "bad-section");
  const sections = /** @type {Sections} */ (Object.fromEntries(Object.keys(WORDS).map((tag) => [tag, found.get(tag) ?? new Uint32Array()])));
  return { sections, appSections };
}
