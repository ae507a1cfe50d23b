export { BlobError } from "./abi.js";
export { BoxwoodBlob, FORMAT_VERSION, NONE } from "./blob.js";
export { Scene } from "./scene.js";
export { Tracer } from "./tracer.js";

/** @typedef {import("./arguments.js").SceneObject} SceneObject */
/** @typedef {import("./scene.js").Contact} Contact */
/** @typedef {import("./scene.js").Hit} Hit */
/** @typedef {import("./readback.js").Hits} Hits */
