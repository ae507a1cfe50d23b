export { BlobError, FORMAT_VERSION } from "./file.js";
export { BoxwoodBlob, NONE } from "./blob.js";
export { Tracer } from "./tracer.js";

/** @typedef {import("./tracer.js").Hits} Hits */
