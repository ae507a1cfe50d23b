// `Tracer`, in Chromium.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { serve } from "../tools/serve.js";
import { launch, newPage } from "./browser.js";
import { read, traceable } from "./conformance.js";

let browser, server, page;

before(async () => {
  [browser, server] = [await launch(), await serve("")];
  page = await newPage(browser);
  await page.goto(server.url);
  await page.evaluate(async () => {
    window.boxwood = await import("../src/index.js");
    window.newDevice = async () => (await navigator.gpu.requestAdapter()).requestDevice();
    window.device = await window.newDevice();
    window.tetrahedron = { positions: [0, 0, 0, 4, 0, 0, 0, 4, 0, 0, 0, 4], indices: [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3] };
  });
});

after(async () => {
  await browser?.close();
  server?.close();
});

test("valid blobs give Rust's hits", async () => {
  for (const { name, rays, check } of traceable) {
    const hits = await page.evaluate(async ([bytes, rays]) => {
      const { boxwood: { BoxwoodBlob, Tracer }, device } = window;
      const hits = await new Tracer(device, new BoxwoodBlob(Uint8Array.from(bytes))).trace(Float32Array.from(rays));
      return Object.fromEntries(Object.entries(hits).map(([field, column]) => [field, [...column]]));
    }, [[...read(`valid/${name}`)], [...rays]]);
    check(hits);
  }
});

test("rays heed their side, points have signs, and objects move", async () => {
  const answers = await page.evaluate(async () => {
    const { boxwood: { Scene, Tracer }, device, tetrahedron } = window;
    const scene = await Scene.build([tetrahedron, tetrahedron]);
    const solid = new Tracer(device, await Scene.build(tetrahedron), { solids: true });
    const moving = new Tracer(device, scene, { dynamic: true });
    const down = Float32Array.of(1, 9, 1, 0, 0, -1, 0, Infinity);
    const all = [await solid.trace(down, { side: "front" }), await solid.trace(down, { side: "back", anyHit: true }), await solid.distances(Float32Array.of(0.5, 1, 1, -2, 1, 1), { signed: true })];
    all.push(await moving.trace(down));
    scene.setTransform(1, [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 3, 0, 1]);
    moving.update();
    all.push(await moving.trace(down));
    scene.setMask(1, 2);
    moving.update();
    all.push(await moving.trace(down, { mask: 1 }));
    return all.flatMap(({ t }) => [...t].map((value) => Number(value.toFixed(3))));
  });
  assert.deepEqual(answers, [7, 9, -0.5, 2, 7, 4, 7]);
});

test("a shader of one's own shares a group with the scene, and filters its hits", async () => {
  const t = await page.evaluate(async () => {
    const { boxwood: { Scene, Tracer }, device, tetrahedron } = window;
    const tracer = new Tracer(device, await Scene.build(tetrahedron));
    const code = `${tracer.library({ firstBinding: 1, filter: true })}
      @group(0) @binding(0) var<storage, read_write> answer: f32;
      fn bxw_filter(hit: BxwHit) -> bool { return hit.triangle != 3u; }
      @compute @workgroup_size(1) fn main() { answer = bxw_closest_hit(BxwRay(vec3f(1.0, 9.0, 1.0), 0.0, vec3f(0.0, -1.0, 0.0), BXW_FAR)).t; }`;
    const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
    const [buffer, mapped] = [STORAGE | COPY_SRC, COPY_DST | MAP_READ].map((usage) => device.createBuffer({ size: 4, usage }));
    const layout = device.createBindGroupLayout({ entries: [{ binding: 0, visibility: GPUShaderStage.COMPUTE, buffer: { type: "storage" } }, ...tracer.layoutEntries(1)] });
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(device.createComputePipeline({ layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }), compute: { module: device.createShaderModule({ code }) } }));
    pass.setBindGroup(0, device.createBindGroup({ layout, entries: [{ binding: 0, resource: { buffer } }, ...tracer.bindGroupEntries(1)] }));
    pass.dispatchWorkgroups(1);
    pass.end();
    encoder.copyBufferToBuffer(buffer, 0, mapped, 0, 4);
    device.queue.submit([encoder.finish()]);
    await mapped.mapAsync(GPUMapMode.READ);
    return new Float32Array(mapped.getMappedRange())[0];
  });
  assert.equal(t, 9);
});

test("tracing rejects where it has no answer", async () => {
  const outcomes = await page.evaluate(async (bytes) => {
    const { boxwood: { BoxwoodBlob, Tracer }, device, newDevice } = window;
    const blob = new BoxwoodBlob(Uint8Array.from(bytes));
    const down = [0, 9, 0, 0, 0, -1, 0, Infinity];
    const [tracer, confused] = [new Tracer(device, blob), new Tracer(device, blob)];
    confused.bindGroup = new Tracer(await newDevice(), blob).bindGroup;
    const outcome = (promise) => promise.then((hits) => hits.t[0], (error) => error.code ?? error.name);
    const all = [await outcome(confused.trace(Float32Array.from(down)))];
    for (const rays of [Float32Array.from(down), Float64Array.from(down), down]) all.push(await outcome(tracer.trace(rays)));
    const underWay = outcome(tracer.trace(Float32Array.from(down)));
    tracer.destroy();
    return [...all, await underWay, await outcome(tracer.trace(Float32Array.from(down)))];
  }, [...read("valid/1-flat.bxw")]);
  assert.deepEqual(outcomes, ["device", 9, "TypeError", "TypeError", "destroyed", "destroyed"]);
});
