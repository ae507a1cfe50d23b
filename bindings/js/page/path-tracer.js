// Draws a scene, with one more sample in each pixel a frame, until the view changes.

import { Tracer } from "../src/index.js";

/** The bytes of `View` in `path-tracer.wgsl`. */
const VIEW_BYTES = 80;

/**
 * The GPU, with its own limits on buffers. `complain` hears if there is none, or if it fails later.
 * @param {(problem: string) => void} complain
 */
export async function openDevice(complain) {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return void complain("This browser has no WebGPU, or the page came by neither HTTPS nor localhost. Nothing can be drawn, but you can still build a mesh and save it.");
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const device = await adapter.requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } });
  device.lost.then(({ message }) => complain(`The GPU was lost; reload the page. ${message}`));
  device.onuncapturederror = ({ error }) => complain(error.message);
  return device;
}

export class PathTracer {
  #device;
  #tracer;
  #pipeline;
  #view;
  #showsNormals;
  #mostSamples;
  /** @type {GPUBuffer | undefined} Each pixel's sum of samples. */
  #sums;
  #samples = 0;
  /** The centre and the radius of the spot on what was picked. */
  #spot = [0, 0, 0, 0];
  #isDestroyed = false;
  #wake = () => {};

  /**
   * @param {GPUDevice} device
   * @param {Tracer} tracer
   * @param {GPURenderPipeline} pipeline
   * @param {URLSearchParams} given May have `mode=normals` and `samples=N`.
   */
  constructor(device, tracer, pipeline, given) {
    this.#device = device;
    this.#tracer = tracer;
    this.#pipeline = pipeline;
    this.#view = device.createBuffer({ size: VIEW_BYTES, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
    this.#showsNormals = given.get("mode") === "normals";
    this.#mostSamples = this.#showsNormals ? 1 : Number(given.get("samples")) || 1024;
  }

  /** @type {(device: GPUDevice, scene: import("../src/index.js").Scene, given: URLSearchParams) => Promise<PathTracer>} */
  static create = async (device, scene, given) => {
    const tracer = new Tracer(device, scene);
    const module = device.createShaderModule({ code: tracer.library() + (await (await fetch("path-tracer.wgsl")).text()) });
    const visibility = GPUShaderStage.FRAGMENT;
    const own = device.createBindGroupLayout({ entries: [{ binding: 0, visibility, buffer: {} }, { binding: 1, visibility, buffer: { type: "storage" } }] });
    const layout = device.createPipelineLayout({ bindGroupLayouts: [tracer.bindGroupLayout, own] });
    const targets = [{ format: navigator.gpu.getPreferredCanvasFormat() }];
    return new PathTracer(device, tracer, await device.createRenderPipelineAsync({ layout, vertex: { module }, fragment: { module, targets } }), given);
  };

  /**
   * Resolves once the first frame is drawn. Each later one waits for the last, so that a slow GPU builds no queue.
   * @param {HTMLCanvasElement} canvas
   * @param {import("./orbit.js").Orbit} orbit
   * @param {(samples: number) => void} onFrame
   */
  async start(canvas, orbit, onFrame) {
    const context = /** @type {GPUCanvasContext} */ (canvas.getContext("webgpu"));
    context.configure({ device: this.#device, format: navigator.gpu.getPreferredCanvasFormat() });
    const frame = async () => {
      if (this.#isDestroyed) return;
      const drawn = this.#draw(canvas, context, orbit);
      await this.#device.queue.onSubmittedWorkDone();
      onFrame(drawn);
      this.#wake = () => {
        this.#wake = () => {};
        requestAnimationFrame(frame);
      };
      if (this.#samples < this.#mostSamples) this.#wake();
    };
    await frame();
  }

  /** Throws the samples away, since the view has changed. */
  restart() {
    this.#samples = 0;
    this.#wake();
  }

  /** @type {(point: number[] | undefined, radius: number) => void} */
  mark = (point, radius) => {
    this.#spot = [...this.#local(point ?? this.#tracer.origin), radius];
    this.restart();
  };

  destroy() {
    this.#isDestroyed = true;
    [this.#tracer, this.#view, this.#sums].forEach((own) => own?.destroy());
  }

  /** @param {number[]} point */
  #local(point) {
    return point.map((value, k) => value - this.#tracer.origin[k]);
  }

  /** @type {(canvas: HTMLCanvasElement, context: GPUCanvasContext, orbit: import("./orbit.js").Orbit) => number} */
  #draw(canvas, context, orbit) {
    const device = this.#device;
    const [width, height] = [canvas.clientWidth || 1, canvas.clientHeight || 1];
    if (!this.#sums || width !== canvas.width || height !== canvas.height) {
      Object.assign(canvas, { width, height });
      this.#sums?.destroy();
      this.#sums = device.createBuffer({ size: 16 * width * height, usage: GPUBufferUsage.STORAGE });
      this.#samples = 0;
    }
    const { eye, corner, right, down } = orbit.frame(width, height);
    device.queue.writeBuffer(this.#view, 0, Float32Array.of(...this.#local(eye), this.#samples, ...corner, width, ...right, Number(this.#showsNormals), ...down, 0, ...this.#spot));
    const entries = [this.#view, this.#sums].map((buffer, binding) => ({ binding, resource: { buffer } }));
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginRenderPass({ colorAttachments: [{ view: context.getCurrentTexture().createView(), loadOp: "clear", storeOp: "store" }] });
    pass.setPipeline(this.#pipeline);
    pass.setBindGroup(0, this.#tracer.bindGroup);
    pass.setBindGroup(1, device.createBindGroup({ layout: this.#pipeline.getBindGroupLayout(1), entries }));
    pass.draw(3);
    pass.end();
    device.queue.submit([encoder.finish()]);
    return ++this.#samples;
  }
}
