// The core, with no GPU.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { BoxGeometry, Matrix4, SphereGeometry } from "three";
import { importMesh } from "../src/import.js";
import { BoxwoodBlob, NONE, Scene } from "../src/index.js";
import { read, traceable } from "./conformance.js";

const arraysOf = ({ attributes, index }) => ({ positions: attributes.position.array, indices: index.array });
const CUBE = arraysOf(new BoxGeometry(2, 2, 2));
const DOWN = [0, -1, 0];
const at = (x, y, z) => new Matrix4().makeTranslation(x, y, z);
const close = (actual, expected) => assert([actual].flat().every((value, k) => Math.abs(value - [expected].flat()[k]) < 1e-4), `${actual}, not ${expected}`);

test("invalid blobs are refused for their reason", async () => {
  const rows = new TextDecoder().decode(read("invalid.tsv")).trim().split("\n").slice(1);
  assert(rows.length > 30);
  for (const [name, code] of rows.map((row) => row.split("\t"))) {
    assert.throws(() => new BoxwoodBlob(read(`invalid/${name}`)), { name: "BlobError", code }, name);
    await assert.rejects(Scene.open(read(`invalid/${name}`)), { name: "BlobError", code }, name);
  }
  for (const name of ["custom", "no-geometry"]) await assert.rejects(Scene.open(read(`valid/1-${name}.bxw`)), { code: "untraceable" });
});

test("plain and compact blobs give Rust's hits", async () => {
  assert(traceable.length > 10);
  for (const { name, rays, check } of traceable) {
    const blob = new BoxwoodBlob(read(`compact/${name}`));
    assert.deepEqual(blob.sections, new BoxwoodBlob(read(`valid/${name}`)).sections);
    const scene = await Scene.open(read(`compact/${name}`));
    const hits = Array.from({ length: rays.length / 8 }, (_, index) => {
      const ray = rays.subarray(8 * index);
      const given = [blob.origin.map((value, k) => value + ray[k]), ray.subarray(4), { near: ray[3], far: ray[7] }];
      const hit = scene.raycast(...given);
      assert.equal(scene.occluded(...given), hit !== null);
      return hit ?? { t: Infinity, u: 0, v: 0, triangle: NONE, instance: NONE };
    });
    check(Object.fromEntries(["t", "u", "v", "triangle", "instance"].map((field) => [field, hits.map((hit) => hit[field])])));
  }
});

test("a blob opens from bytes at any offset, and lists an application's sections", async () => {
  assert.throws(() => new BoxwoodBlob("sponza.bxw"), TypeError);
  for (const offset of [0, 1, 4, 8]) {
    const bytes = Buffer.concat([Buffer.alloc(offset), read("valid/1-scene.bxw")]).subarray(offset);
    assert.deepEqual(new BoxwoodBlob(bytes).origin, [5e6, 0, -0.25]);
    assert.equal((await Scene.open(bytes)).raycast([5e6 + 7.5, 9, 0], DOWN).t, 7);
  }
  const { appSections } = new BoxwoodBlob(read("valid/1-app-section.bxw"));
  assert.deepEqual(appSections.map(({ tag, bytes }) => [tag, new TextDecoder().decode(bytes)]), [["mine", "hello"]]);
});

test("each query answers in the world's coordinates, near and far", async () => {
  for (const x of [0, 6e6 + 0.123]) {
    const scene = await Scene.build([{ ...CUBE, name: "low", matrix: at(x, 0, 0) }, { ...CUBE, name: "<ü>", matrix: at(x, 4, 0) }]);
    const above = [x + 0.3, 9, 0.1];
    const hit = scene.raycast(above, { x: 0, y: -2, z: 0 });
    close([hit.t, ...hit.point, ...hit.normal, hit.instance], [2, x + 0.3, 5, 0.1, 0, 1, 0, 1]);
    close([{ side: "back" }, { near: 7, side: "front" }].map((options) => scene.raycast(above, DOWN, options).t), [6, 8]);
    assert.deepEqual([scene.raycast(above, DOWN, { far: 3 }), scene.raycast([NaN, 9, 0], DOWN), scene.closestPoint(above, { maxDistance: 3 })], [null, null, null]);
    close(scene.raycastAll(above, DOWN).map(({ t }) => t), [4, 6, 8, 10]);
    close(scene.closestPoint(above).distance, 4);
    assert.deepEqual([0, 2, 4].map((y) => scene.contains([x, y, 0])), [true, false, true]);
    close([scene.sphereCast(above, 0.5, [0, -10, 0]).t, scene.capsuleCast(above, [x, 8, 0], 0.5, [0, -10, 0]).t], [0.35, 0.25]);

    scene.setTransform(1, at(x, 5, 0));
    const again = await Scene.open(scene.toBytes({ compact: true }));
    scene.setMask(1, 0);
    close([scene, again].map((own) => own.raycast(above, DOWN).t), [8, 3]);
    assert.deepEqual(again.names, ["low", "<ü>"]);
    close([again.bounds.min, again.bounds.max, again.getTransform(1)].flat(), [x - 1, -1, -1, x + 1, 6, 1, ...at(x, 5, 0).elements]);
    const redrawn = await Scene.build(again.geometry(1));
    assert.deepEqual(redrawn.raycast(above, DOWN).triangle, hit.triangle);
    close(redrawn.raycast(above, DOWN).point, [x + 0.3, 6, 0.1]);
  }
});

test("a worker builds the same scene, and reports its progress and its errors", async () => {
  const ball = arraysOf(new SphereGeometry(1, 200, 200));
  const heard = [];
  const built = await Scene.build(ball, { quality: "balanced", worker: true, onProgress: (fraction) => heard.push(fraction) });
  assert.deepEqual(built.toBytes(), (await Scene.build(ball, { quality: "balanced" })).toBytes());
  assert(heard.length > 1 && heard.at(-1) > 0.9, `${heard}`);
  await assert.rejects(Scene.build({ ...CUBE, indices: [0, 1, 99] }, { worker: true }), { code: "bad-input", message: /99/ });
});

test("bad input throws with its cause, and harms no scene", async () => {
  const scene = await Scene.build(CUBE);
  for (const indices of [[0, 1, 99], [0, 1], [0, 1, -1], [[0, 1, 2]], new BoxGeometry().index]) await assert.rejects(Scene.build({ ...CUBE, indices }), /99|indices|whole triangles/);
  await assert.rejects(Scene.build({ positions: [1, 2] }), TypeError);
  await assert.rejects(Scene.build(CUBE, { quality: "good" }), /fast, balanced, best/);
  assert.throws(() => scene.raycast([0, 9], DOWN), TypeError);
  assert.throws(() => scene.setTransform(5, at(0, 0, 0)), { code: "bad-input", message: /5/ });
  assert.throws(() => scene.setTransform(0, at(1, 2, 3).transpose()), /column by column/);
  assert.equal((await Scene.build([])).raycast([0, 9, 0], DOWN), null);
  assert.equal(scene.raycast([0, 9, 0], DOWN).t, 8);
  [0, 1].forEach(() => scene.free());
  for (const use of [() => scene.raycast([0, 9, 0], DOWN), () => scene.names, () => scene.toBytes()]) assert.throws(use, { code: "freed" });
});

test("a mesh file is imported, or refused with its cause", async () => {
  const { scene, warnings } = await importMesh(new File(["v 0 1 0\nv 0 1 4\nv 4 1 0\nf 1 2 3\n"], "lid.obj"));
  assert.deepEqual([scene.raycast([1, 9, 1], DOWN).t, scene.instances, warnings], [8, [0], []]);
  await assert.rejects(importMesh(new File(["v 0 0 0\nf 1 2 3\n"], "bad.obj")), { name: "BlobError", message: /bad.obj:2/ });
});

test("a build that runs out of memory throws, and scenes from before and after it work", () => {
  const program = `import { Scene } from ${JSON.stringify(new URL("../src/index.js", import.meta.url))};
    const small = () => Scene.build({ positions: [0, 0, 0, 4, 0, 0, 0, 4, 0] }), before = await small();
    const code = await Scene.build({ positions: new Float32Array(54e5).map(Math.random) }).catch((error) => error.code);
    console.log(code, [before, await small()].map((scene) => scene.raycast([1, 1, 5], [0, 0, -1]).t).join());`;
  assert.equal(`${execFileSync(process.execPath, ["--wasm-max-mem-pages=1024", "--input-type=module", "-e", program])}`, "too-large 5,5\n");
});
