// Usage: node benches/peers.js [SCENE...]
// Builds, rays and first picks beside three-mesh-bvh, on one thread. By default it takes the scenes that
// `$BOXWOOD_DATA/scenes/cameras.tsv` lists. For builds and rays, each is flattened to one mesh.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { BufferAttribute, BufferGeometry, DoubleSide, Matrix4, Ray, Vector3 } from "three";
import { AVERAGE, CENTER, MeshBVH, SAH } from "three-mesh-bvh";
import { importMesh } from "../src/import.js";
import { Scene } from "../src/index.js";

/** @typedef {{positions: Float32Array, indices: Uint32Array}} Arrays */

const RAYS = 20_000;
/** The peer's settings. Its time for each job is that of whichever is best at it. */
const SETTINGS = [{ strategy: CENTER }, { strategy: AVERAGE }, { strategy: SAH }, { strategy: SAH, targetLeafSize: 4 }];

/** @param {Scene} scene */
function flattened(scene) {
  const parts = scene.instances.map((instance) => scene.geometry(instance));
  const total = (/** @type {keyof Arrays} */ name) => parts.reduce((sum, part) => sum + part[name].length, 0);
  const [positions, indices] = [new Float32Array(total("positions")), new Uint32Array(total("indices"))];
  let [vertices, corners] = [0, 0];
  for (const part of parts) {
    positions.set(new BufferAttribute(part.positions, 3).applyMatrix4(new Matrix4().fromArray(part.matrix)).array, 3 * vertices);
    indices.set(part.indices.map((index) => index + vertices), corners);
    vertices += part.positions.length / 3;
    corners += part.indices.length;
  }
  return { positions, indices };
}

/**
 * Rays from a sphere around the mesh, each at a random triangle.
 * @param {Arrays} arrays
 * @param {{min: number[], max: number[]}} bounds
 */
function raysAt({ positions, indices }, bounds) {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const [min, max] = [new Vector3(...bounds.min), new Vector3(...bounds.max)];
  return Array.from({ length: RAYS }, () => {
    const origin = new Vector3(random() - 0.5, random() - 0.5, random() - 0.5).setLength(min.distanceTo(max)).add(min.clone().lerp(max, 0.5));
    const first = 3 * Math.floor((random() * indices.length) / 3);
    const target = [0, 1, 2].reduce((sum, k) => sum.add(new Vector3().fromArray(positions, 3 * indices[first + k])), new Vector3()).divideScalar(3);
    return new Ray(origin, target.sub(origin).normalize());
  });
}

/**
 * The least milliseconds of some runs, and the last one's result.
 * @template T
 * @param {() => T | Promise<T>} work
 * @param {(result: T) => void} [discard]
 * @returns {Promise<[number, T]>}
 */
async function timed(work, discard) {
  const times = [];
  for (;;) {
    const start = performance.now();
    const result = await work();
    times.push(performance.now() - start);
    if (times.length === 3 || times[0] > 2000) return [Math.min(...times), result];
    discard?.(result);
  }
}

/**
 * The milliseconds from a file's bytes to a pick, in a new process. They include loading the package, but not three.
 * @param {string} path
 * @param {string} imports
 * @param {string} pick
 */
function firstPick(path, imports, pick) {
  const program = `import fs from "node:fs"; ${imports}
    const bytes = new Uint8Array(fs.readFileSync(process.argv[1])).buffer, start = performance.now();
    ${pick};
    console.log(performance.now() - start);`;
  const options = { cwd: fileURLToPath(new URL("..", import.meta.url)), encoding: /** @type {const} */ ("utf8") };
  return Math.min(...[0, 1, 2].map(() => Number(execFileSync(process.execPath, ["--input-type=module", "-e", program, path], options))));
}

/** @type {(path: string, scene: Scene) => number} */
function firstPickRatio(path, scene) {
  const folder = mkdtempSync(join(tmpdir(), "boxwood-"));
  writeFileSync(join(folder, "scene.bxw"), scene.toBytes({ compact: true }));
  const own = firstPick(join(folder, "scene.bxw"), "", `(await (await import("./src/index.js")).Scene.open(bytes)).raycast([0, 0, 0], [0, 0, 1])`);
  rmSync(folder, { recursive: true });
  const [loader, root] = path.endsWith(".ply") ? ["PLYLoader", "new three.Mesh(new Loader().parse(bytes))"] : ["GLTFLoader", `(await new Loader().parseAsync(bytes, "")).scene`];
  const peer = firstPick(
    resolve(path),
    `import * as three from "three"; import { ${loader} as Loader } from "three/addons/loaders/${loader}.js";`,
    `const { MeshBVH, acceleratedRaycast } = await import("three-mesh-bvh"), root = ${root};
    three.Mesh.prototype.raycast = acceleratedRaycast;
    root.traverse(({ geometry }) => geometry && (geometry.boundsTree ??= new MeshBVH(geometry)));
    root.updateMatrixWorld();
    Object.assign(new three.Raycaster(), { firstHitOnly: true }).intersectObject(root)`,
  );
  return peer / own;
}

/** @param {string} path */
async function measure(path) {
  const { scene: imported } = await importMesh(new File([readFileSync(path)], basename(path)));
  const arrays = flattened(imported);
  const build = (/** @type {"fast" | "balanced"} */ quality) => timed(() => Scene.build(arrays, { quality }), (scene) => scene.free());
  const [[fastBuild, fast], [ownBuild, own]] = [await build("fast"), await build("balanced")];
  const rays = raysAt(arrays, own.bounds);
  const cast = (/** @type {Scene} */ scene) => timed(() => rays.map((ray) => scene.raycast(ray.origin, ray.direction)?.t ?? Infinity));
  const [[fastRays], [ownRays, distances]] = [await cast(fast), await cast(own)];
  const peers = [];
  for (const settings of SETTINGS) {
    // A build reorders the indices, so each gets a copy.
    const copies = [0, 1, 2].map(() => new BufferGeometry().setAttribute("position", new BufferAttribute(arrays.positions, 3)).setIndex(new BufferAttribute(arrays.indices.slice(), 1)));
    const [built, tree] = await timed(() => new MeshBVH(/** @type {BufferGeometry} */ (copies.pop()), settings));
    const [traced, theirs] = await timed(() => rays.map((ray) => tree.raycastFirst(ray, DoubleSide)?.distance ?? Infinity));
    peers.push({ built, traced, differing: theirs.filter((t, at) => t !== distances[at] && !(Math.abs(t / distances[at] - 1) < 1e-4)).length });
  }
  const quickest = Math.min(...peers.map(({ built }) => built));
  const [best] = peers.sort((a, b) => a.traced - b.traced);
  const ratios = {
    "fast build": quickest / fastBuild,
    "fast rays": best.traced / fastRays,
    "balanced build": quickest / ownBuild,
    "against its best tree": best.built / ownBuild,
    "balanced rays": best.traced / ownRays,
    "first pick": firstPickRatio(path, imported),
  };
  console.error(`${basename(path)}: ${arrays.indices.length / 3} triangles in ${ownBuild.toFixed(0)} ms, ${((1000 * ownRays) / RAYS).toFixed(2)} µs a ray; ${best.differing} of ${RAYS} hits differ`);
  [fast, own, imported].forEach((scene) => scene.free());
  return ratios;
}

function usualScenes() {
  const folder = join(process.env.BOXWOOD_DATA ?? ".", "scenes");
  const listed = readFileSync(join(folder, "cameras.tsv"), "utf8");
  return readdirSync(folder).filter((name) => listed.includes(`${name}\t`)).map((name) => join(folder, name));
}

/** @type {Record<string, Record<string, number>>} */
const rows = {};
for (const path of process.argv.length > 2 ? process.argv.slice(2) : usualScenes()) rows[basename(path)] = await measure(path);
const all = Object.values(rows);
rows["geometric mean"] = Object.fromEntries(Object.keys(all[0]).map((name) => [name, all.reduce((mean, row) => mean * row[name] ** (1 / all.length), 1)]));
console.log("Times as fast as three-mesh-bvh:");
console.table(Object.fromEntries(Object.entries(rows).map(([scene, row]) => [scene, Object.fromEntries(Object.entries(row).map(([name, ratio]) => [name, Number(ratio.toFixed(2))]))])));
