// The module against the conformance set, and the page in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { BoxwoodBlob } from "../src/index.js";
import { serve } from "../tools/serve.js";

const SET = fileURLToPath(new URL("../../conformance", import.meta.url));
const FLAGS = "--enable-unsafe-webgpu --enable-features=Vulkan --use-vulkan=swiftshader --use-angle=swiftshader";
const ANY_TRIANGLE = 0xfffffffe;
const read = (...path) => new Uint8Array(readFileSync(join(...path))).buffer;

const data = process.env.BOXWOOD_DATA;
const camera = data ? { eye: "-115,22,-4", target: "100,45,-4", fov: "60" } : { eye: "0,3.7,11.6", target: "0,1,0", fov: "34" };
const folder = mkdtempSync(join(tmpdir(), "boxwood-"));
const scene = join(folder, "demo.bxw");
let browser, server;

before(async () => {
  execFileSync("boxwood", data ? ["bake", join(data, "scenes/sponza.glb"), "-o", scene] : ["demo", "-o", folder, "--size", "8x8"]);
  const onPath = process.env.PATH.split(delimiter).flatMap((at) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(at, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  assert(executablePath, "install Chromium, or name it in CHROMIUM");
  browser = await chromium.launch({ executablePath, args: FLAGS.split(" ") });
  server = await serve(scene);
});

after(async () => {
  await browser?.close();
  server?.close();
  rmSync(folder, { recursive: true });
});

async function open(query, expected, prepare = () => {}) {
  const page = await browser.newPage({ viewport: { width: 320, height: 180 } });
  page.setDefaultTimeout(120_000);
  await page.addInitScript(prepare);
  await page.goto(`${server.url}?${new URLSearchParams(query)}`);
  await says(page, expected);
  return page;
}

async function says(page, expected) {
  const status = page.getByRole("status");
  await status.filter({ hasText: expected }).or(status.and(page.locator(".error")).filter({ hasText: "demo.bxw" })).waitFor();
  assert.match(await status.textContent(), expected);
}

const picture = (page) => page.screenshot({ style: "header { display: none }" });

/** The share of two pictures' channels that clearly differ. */
const difference = (page, ...files) =>
  page.evaluate(async (texts) => {
    const [a, b] = await Promise.all(texts.map(async (text) => {
      const image = await createImageBitmap(await (await fetch(`data:image/png;base64,${text}`)).blob());
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
      context.drawImage(image, 0, 0);
      return context.getImageData(0, 0, image.width, image.height).data;
    }));
    return a.filter((value, at) => Math.abs(value - b[at]) > 4).length / a.length;
  }, files.map((file) => file.toString("base64")));

test("invalid blobs are refused for their reason", () => {
  const rows = readFileSync(join(SET, "invalid.tsv"), "utf8").trim().split("\n").slice(1);
  assert(rows.length > 30);
  for (const [name, code] of rows.map((row) => row.split("\t"))) {
    assert.throws(() => new BoxwoodBlob(read(SET, "invalid", name)), { name: "BlobError", code }, name);
  }
});

test("a compact blob is refused by name", () => {
  assert.throws(() => new BoxwoodBlob(read(SET, "compact/1-scene.bxw")), { code: "compact", message: /compact blob/ });
});

test("valid blobs open, and give their hits on WebGPU", async () => {
  const page = await open(camera, /drag to orbit/);
  for (const name of readdirSync(join(SET, "valid")).filter((name) => name.endsWith(".bxw"))) {
    const bytes = read(SET, "valid", name);
    const blob = new BoxwoodBlob(bytes);
    if (!blob.hasGeometry || blob.hasCustom) continue;
    const file = read(SET, "valid", name.replace(".bxw", ".hits"));
    const floats = new Float32Array(file);
    const words = new Uint32Array(file);
    const [closest, any] = await page.evaluate(async ([bytes, rays]) => {
      const { BoxwoodBlob, Tracer } = await import("../src/index.js");
      window.device ??= await (await navigator.gpu.requestAdapter()).requestDevice();
      const tracer = new Tracer(window.device, new BoxwoodBlob(Uint8Array.from(bytes).buffer));
      const trace = async (anyHit) => Object.values(await tracer.trace(new Float32Array(Uint32Array.from(rays).buffer), { anyHit }));
      return [await trace(false), await trace(true)].map((columns) => columns.map((column) => [...column]));
    }, [[...new Uint8Array(bytes)], [...words.filter((_, at) => at % 13 < 8)]]);
    for (let ray = 0; ray < words.length / 13; ray++) {
      const [t, u, v, triangle, instance] = closest.map((column) => column[ray]);
      const expected = floats.subarray(13 * ray + 8);
      const named = words.subarray(13 * ray + 11);
      const isNamed = triangle === named[0] && instance === named[1] && Math.hypot(u - expected[1], v - expected[2]) < 1e-3;
      assert(t === expected[0] || Math.abs(t / expected[0] - 1) < 1e-4, `${name}, ray ${ray}: ${t}`);
      assert(isNamed || named[0] === ANY_TRIANGLE, `${name}, ray ${ray}: ${triangle} of ${instance}`);
      assert.equal(any[0][ray] === Infinity, t === Infinity);
    }
  }
  await page.close();
});

test("tracing rejects where it has no answer", async () => {
  const page = await open(camera, /drag to orbit/);
  const outcomes = await page.evaluate(async (bytes) => {
    const { BoxwoodBlob, Tracer } = await import("../src/index.js");
    const blob = new BoxwoodBlob(Uint8Array.from(bytes));
    const down = [0, 9, 0, 0, 0, -1, 0, Infinity];
    const [device, other] = await Promise.all([0, 1].map(async () => (await navigator.gpu.requestAdapter()).requestDevice()));
    const tracer = new Tracer(device, blob);
    const confused = new Tracer(device, blob);
    confused.bindGroup = new Tracer(other, blob).bindGroup;
    const outcome = (promise) => promise.then((hits) => hits.t[0], (error) => error.code ?? error.name);
    const all = [await outcome(confused.trace(Float32Array.from(down)))];
    for (const rays of [Float32Array.from(down), Float64Array.from(down), down]) all.push(await outcome(tracer.trace(rays)));
    const underWay = outcome(tracer.trace(Float32Array.from(down)));
    tracer.destroy();
    return [...all, await underWay, await outcome(tracer.trace(Float32Array.from(down)))];
  }, [...new Uint8Array(read(SET, "valid/1-flat.bxw"))]);
  assert.deepEqual(outcomes, ["device", 9, "TypeError", "TypeError", "destroyed", "destroyed"]);
  await page.close();
});

test("a blob opens from bytes at any offset, and from nothing else", () => {
  assert.throws(() => new BoxwoodBlob("sponza.bxw"), TypeError);
  const file = readFileSync(join(SET, "valid/1-scene.bxw"));
  for (const offset of [0, 1, 4, 8]) {
    assert.deepEqual(new BoxwoodBlob(Buffer.concat([Buffer.alloc(offset), file]).subarray(offset)).origin, [5e6, 0, -0.25]);
  }
});

test("the code in the README runs", async () => {
  const [, code] = /```js\n(.*?)```/s.exec(readFileSync(new URL("../README.md", import.meta.url), "utf8"));
  const page = await open(camera, /drag to orbit/);
  await page.route("**/sponza.bxw", (route) => route.fulfill({ path: join(SET, "valid/1-flat.bxw") }));
  const logged = page.waitForEvent("console", (message) => message.type() === "log");
  await page.addScriptTag({ type: "module", content: code.replace("boxwood-bvh", "../src/index.js") });
  assert.equal((await logged).text(), "9");
  await page.close();
});

test("the page draws what the program does, and orbits", async () => {
  const page = await open({ ...camera, mode: "normals" }, /drag to orbit/);
  const native = join(folder, "native.png");
  const flags = Object.entries(camera).map(([name, value]) => `--${name}=${value}`);
  execFileSync("boxwood", ["render", scene, "-o", native, "--size=320x180", "--mode=normals", "--device=cpu", ...flags]);
  assert((await difference(page, await picture(page), readFileSync(native))) < 0.01);

  await page.mouse.move(300, 170);
  await page.mouse.down();
  await page.mouse.move(290, 170);
  let moved = 0;
  for (let tries = 0; tries < 50 && moved < 0.1; tries++) moved = await difference(page, await picture(page), readFileSync(native));
  assert(moved > 0.1);
  await page.close();
});

test("the page opens a dropped file, and explains a bad one or no WebGPU", async () => {
  const page = await open({}, /drag to orbit/);
  for (const [path, expected] of [["invalid/damaged.bxw", /<b>.bxw cannot be shown: it is damaged/], ["valid/1-placed.bxw", /<b>.bxw: drag/]]) {
    await page.evaluate((bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.from(bytes)], "<b>.bxw"));
      window.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }, [...new Uint8Array(read(SET, path))]);
    await says(page, expected);
  }
  await open({}, /has no WebGPU/, () => Object.defineProperty(navigator, "gpu", { value: undefined }));
});

test("an application's sections are listed", () => {
  const { appSections } = new BoxwoodBlob(read(SET, "valid/1-app-section.bxw"));
  assert.deepEqual(appSections.map(({ tag, bytes }) => [tag, new TextDecoder().decode(bytes)]), [["mine", "hello"]]);
});
