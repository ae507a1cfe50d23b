// Opens a blob that is dropped on the page, and draws it whenever the view changes.

import { BoxwoodBlob, Tracer } from "../src/index.js";
import { Orbit } from "./orbit.js";

const [canvas] = document.getElementsByTagName("canvas");
const [status] = document.getElementsByTagName("p");
const [picker] = document.getElementsByTagName("input");

/** @type {{tracer: Tracer, orbit: Orbit, draw: () => Promise<unknown>} | undefined} */
let scene;
let [isDrawing, isStale] = [false, false];

/** @param {string} text */
function say(text, isError = false) {
  status.textContent = text;
  status.classList.toggle("error", isError);
}

async function openDevice() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("this browser has no WebGPU, or the page came by neither HTTPS nor localhost");
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const device = await adapter.requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } });
  device.lost.then(({ message }) => say(`The GPU was lost; reload the page. ${message}`, true));
  device.onuncapturederror = ({ error }) => say(error.message, true);
  return device;
}

const opening = openDevice();

/** @param {ArrayBuffer} bytes */
async function upload(bytes) {
  const device = await opening;
  const blob = new BoxwoodBlob(bytes);
  if (blob.hasCustom) throw new Error("it has custom primitives, which only their own app can trace");
  // The address places the camera for the first scene only.
  const orbit = new Orbit(blob, new URLSearchParams(scene ? "" : location.search));
  const tracer = new Tracer(device, blob);
  const format = navigator.gpu.getPreferredCanvasFormat();
  const module = device.createShaderModule({ code: tracer.library() + (await (await fetch("shade.wgsl")).text()) });
  const layout = device.createBindGroupLayout({ entries: [{ binding: 0, visibility: GPUShaderStage.FRAGMENT, buffer: {} }] });
  const pipeline = await device.createRenderPipelineAsync({
    layout: device.createPipelineLayout({ bindGroupLayouts: [tracer.bindGroupLayout, layout] }),
    vertex: { module },
    fragment: { module, targets: [{ format }] },
  });
  const buffer = device.createBuffer({ size: 80, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
  const camera = device.createBindGroup({ layout, entries: [{ binding: 0, resource: { buffer } }] });
  const context = /** @type {GPUCanvasContext} */ (canvas.getContext("webgpu"));
  context.configure({ device, format });

  const draw = () => {
    [canvas.width, canvas.height] = [canvas.clientWidth || 1, canvas.clientHeight || 1];
    device.queue.writeBuffer(buffer, 0, orbit.uniform(canvas.width, canvas.height));
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginRenderPass({ colorAttachments: [{ view: context.getCurrentTexture().createView(), loadOp: "clear", storeOp: "store" }] });
    pass.setPipeline(pipeline);
    [tracer.bindGroup, camera].forEach((group, index) => pass.setBindGroup(index, group));
    pass.draw(3);
    pass.end();
    device.queue.submit([encoder.finish()]);
    return device.queue.onSubmittedWorkDone();
  };
  return { tracer, orbit, draw };
}

/** Draws the latest view, one frame at a time, so that a slow GPU builds no queue. */
async function redraw() {
  isStale = true;
  if (isDrawing) return;
  for (isDrawing = true; isStale; await scene?.draw()) isStale = false;
  isDrawing = false;
}

/** @param {File | undefined} file */
async function open(file) {
  if (!file) return;
  say(`Opening ${file.name}…`);
  try {
    const next = await upload(await file.arrayBuffer());
    scene?.tracer.destroy();
    scene = next;
    await redraw();
    say(`${file.name}: drag to orbit, turn the wheel to zoom, or drop another .bxw file.`);
  } catch (error) {
    say(`${file.name} cannot be shown: ${/** @type {Error} */ (error).message}.`, true);
  }
}

picker.onchange = () => open(picker.files?.[0]);
window.ondragover = (event) => event.preventDefault();
window.ondrop = (event) => {
  event.preventDefault();
  open(event.dataTransfer?.files[0]);
};
window.onresize = redraw;
canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
  if (!buttons) return;
  scene?.orbit.turn(movementX / canvas.clientHeight, movementY / canvas.clientHeight);
  redraw();
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (scene) scene.orbit.distance *= 1.12 ** Math.sign(event.deltaY);
  redraw();
});

try {
  await opening;
  const demo = await fetch("demo.bxw");
  if (demo.ok) await open(new File([await demo.blob()], "demo.bxw"));
} catch (error) {
  say(`Nothing can be shown: ${/** @type {Error} */ (error).message}.`, true);
}
