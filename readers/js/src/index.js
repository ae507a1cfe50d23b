export { BlobError, FORMAT_VERSION } from "./file.js";
export { BoxwoodBlob } from "./blob.js";
export { MISS, Tracer } from "./tracer.js";
