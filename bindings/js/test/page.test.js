// The page, in Chromium. The `boxwood` program must be on the path.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Scene } from "../src/index.js";
import { serve } from "../tools/serve.js";
import { eventually, launch, newPage, pixelsOf } from "./browser.js";
import { read } from "./conformance.js";

const data = process.env.BOXWOOD_DATA;
const camera = data ? { eye: "-115,22,-4", target: "100,45,-4", fov: "60" } : { eye: "0,3.7,11.6", target: "0,1,0", fov: "34" };
const folder = mkdtempSync(join(tmpdir(), "boxwood-"));
const scene = join(folder, "demo.bxw");
const FLOOR = new TextEncoder().encode(JSON.stringify({
  asset: { version: "2.0" },
  scenes: [{ nodes: [0] }],
  nodes: [{ name: "<i>floor", mesh: 0 }],
  meshes: [{ primitives: [{ attributes: { POSITION: 0 }, mode: 6 }] }],
  accessors: [{ bufferView: 0, componentType: 5126, count: 4, type: "VEC3", min: [-1, 0, -1], max: [1, 0, 1] }],
  bufferViews: [{ buffer: 0, byteLength: 48 }],
  buffers: [{ uri: "data/floor.bin", byteLength: 48 }],
}));
const FILES = { "floor.bin": new Uint8Array(Float32Array.of(-1, 0, -1, -1, 0, 1, 1, 0, 1, 1, 0, -1).buffer), "floor.gltf": FLOOR };
let browser, server;

before(async () => {
  execFileSync("boxwood", data ? ["bake", join(data, "scenes/sponza.glb"), "-o", scene] : ["demo", "-o", folder, "--size", "8x8"]);
  [browser, server] = [await launch(), await serve(scene)];
});

after(async () => {
  await browser?.close();
  server?.close();
  rmSync(folder, { recursive: true });
});

const says = (page, id, expected) => page.locator(`#${id}`).filter({ hasText: expected }).waitFor({ state: "attached" });
const picture = async (page) => pixelsOf(page, await page.screenshot());

async function open(query, expected, prepare = () => {}) {
  const page = await newPage(browser);
  await page.addInitScript(prepare);
  await page.goto(`${server.url}?${new URLSearchParams(query)}`);
  await page.addStyleTag({ content: "header { display: none }" });
  await says(page, "status", expected);
  return page;
}

const drop = (page, files) =>
  page.evaluate((files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files) dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
    window.dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, Object.entries(files).map(([name, bytes]) => [name, [...bytes]]));

async function saved(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.locator("button").dispatchEvent("click")]);
  return [download.suggestedFilename(), (await Scene.open(readFileSync(await download.path()))).names];
}

test("the page draws what the program does, and orbits", async () => {
  const page = await open({ ...camera, mode: "normals" }, /drag to orbit/);
  const flags = Object.entries(camera).map(([name, value]) => `--${name}=${value}`);
  execFileSync("boxwood", ["render", scene, "-o", join(folder, "native.png"), "--size=320x180", "--mode=normals", "--device=cpu", ...flags]);
  const native = await pixelsOf(page, readFileSync(join(folder, "native.png")));
  const difference = async () => (await picture(page)).filter((value, at) => Math.abs(value - native[at]) > 4).length / native.length;
  await eventually(async () => (await difference()) < 0.01);
  await page.mouse.move(300, 170);
  await page.mouse.down();
  await page.mouse.move(290, 170);
  await eventually(async () => (await difference()) > 0.1);
  await page.close();
});

test("a dropped mesh is built, sampled, picked and saved, and a bad file is explained", async () => {
  const page = await open({ samples: 3 }, /drag to orbit/);
  await drop(page, { "<b>.bxw": read("invalid/damaged.bxw") });
  await says(page, "status", /<b>.bxw cannot be shown: .*damaged/);
  await drop(page, FILES);
  await says(page, "status", /floor.gltf: drag/);
  await says(page, "samples", /: 3$/);
  const blueAtCentre = async () => (await picture(page))[4 * (320 * 90 + 160) + 2];
  assert((await blueAtCentre()) > 110);
  await page.mouse.click(160, 90);
  await says(page, "picked", /^<i>floor, triangle [01], at -?0.000, 0.000, -?0.000$/);
  await eventually(async () => (await blueAtCentre()) < 110);
  assert.deepEqual(await saved(page), ["floor.bxw", ["<i>floor"]]);
  await page.close();
});

test("without WebGPU the page says so, and still builds and saves", async () => {
  const page = await open({}, /ready to save/, () => Object.defineProperty(navigator, "gpu", { value: undefined }));
  await says(page, "device", /has no WebGPU/);
  await drop(page, FILES);
  await says(page, "status", /floor.gltf: ready/);
  assert.deepEqual(await saved(page), ["floor.bxw", ["<i>floor"]]);
});
