// `boxwood-bvh/import`: mesh files. It has a WebAssembly module of its own, which only apps that import this load.

import IMPORTER from "../generated/importer.js";
import { text } from "./abi.js";
import { qualityOf } from "./arguments.js";
import { bakeInWorker, compile } from "./runtime.js";
import { Scene } from "./scene.js";

/** @type {WebAssembly.Module | undefined} */
let module;

/**
 * Builds an OBJ, PLY, STL or glTF file in a worker. Its name tells the format.
 * @param {File} file
 * @param {{linked?: File[], quality?: import("./arguments.js").Quality, onProgress?: (fraction: number) => void}} [options] `linked` has the files that it names, such as a glTF's buffers.
 * @returns {Promise<{scene: Scene, warnings: string[]}>} The warnings say what will not be traced as it looks.
 */
export async function importMesh(file, { linked = [], quality = "balanced", onProgress } = {}) {
  const files = await Promise.all([file, ...linked].map(async (own) => [own.name, new Uint8Array(await own.arrayBuffer())]));
  const [blob, ...warnings] = await bakeInWorker((module ??= compile(IMPORTER)), [qualityOf(quality), ...files.flat()], onProgress);
  return { scene: await Scene.open(blob), warnings: warnings.map(text) };
}
