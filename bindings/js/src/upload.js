// A scene's buffers on the GPU, and the passes that move its objects there.

import { text } from "./abi.js";
import { BoxwoodBlob } from "./blob.js";
import { core, unfreed } from "./runtime.js";
import { Scene, stateOf } from "./scene.js";
import { bufferOf, computeLayout, groupOf, newBuffer } from "./webgpu.js";

const MODULES = ["library", "rays", "points", "updates"];
const STEP_BYTES = 256;

export class Upload {
  #wasm;
  #device;
  #address;
  /** The scene that it follows, if it is dynamic. */
  #followed;
  #editsSeen = -1;
  /** @type {GPUBuffer[]} */
  #scratch = [];
  /** @type {{layout: GPUBindGroupLayout, module: GPUShaderModule, pipelines: Map<string, GPUComputePipeline>} | undefined} */
  #passes;

  /**
   * @param {GPUDevice} device
   * @param {Scene | BoxwoodBlob} scene
   * @param {{solids?: boolean, dynamic?: boolean}} options
   * @param {(bytes: import("./abi.js").Bytes, index: number) => GPUBuffer} [makeBuffer] For an engine that must own the buffers.
   */
  constructor(device, scene, { solids = false, dynamic = false }, makeBuffer = (bytes) => bufferOf(device, bytes)) {
    const wasm = (this.#wasm = scene instanceof Scene ? stateOf(scene).wasm : core().instance);
    const { maxStorageBufferBindingSize, maxBufferSize, maxStorageBuffersPerShaderStage } = device.limits;
    const limits = [Math.min(maxStorageBufferBindingSize, maxBufferSize), maxStorageBuffersPerShaderStage - 2, Boolean(solids)];
    if (dynamic && (solids || !(scene instanceof Scene))) throw new TypeError("a dynamic tracer follows a Scene, and has no solids");
    if (scene instanceof Scene) {
      this.#address = wasm.check(wasm.calls[dynamic ? "pack_dynamic" : "pack_scene"](stateOf(scene).address, ...limits));
      this.#followed = dynamic ? scene : undefined;
    } else if (scene instanceof BoxwoodBlob) {
      this.#address = wasm.check(wasm.calls.pack_blob(wasm.put([scene.bytes]), ...limits));
    } else {
      throw new TypeError("a tracer takes a Scene or a BoxwoodBlob");
    }
    unfreed.register(this, wasm.calls.free_upload.bind(null, this.#address), this);
    const [origin, ...contents] = wasm.take(wasm.calls.take_contents(this.#address));
    this.#device = device;
    this.origin = [...new Float64Array(origin.buffer)];
    this.buffers = contents.map(makeBuffer);
    this.hasCustom = scene instanceof BoxwoodBlob && scene.hasCustom;
    this.isDestroyed = false;
  }

  /** @param {"library" | "rays" | "points" | "updates"} module */
  wgsl(module, { group = 0, firstBinding = 0, filter = false } = {}) {
    return text(this.#wasm.take(this.#wasm.calls.wgsl(this.#address, MODULES.indexOf(module), group, firstBinding, Boolean(filter)))[0]);
  }

  /** Submits the passes that follow the scene's edits. Returns whether any buffer was replaced. */
  update() {
    if (!this.#followed) throw new TypeError("only a tracer that was made with `dynamic: true` follows its scene");
    const { address, edits } = stateOf(this.#followed);
    if (edits === this.#editsSeen) return false;
    const [scratch, uniform, growth, input, ...dispatches] = this.#wasm.take(this.#wasm.calls.plan(this.#address, address));
    this.#editsSeen = edits;
    const device = this.#device;
    const encoder = device.createCommandEncoder();
    const old = [...this.buffers];
    if (uniform.length) device.queue.writeBuffer(this.buffers[0], 0, uniform);
    const numbers = new Float64Array(growth.buffer);
    numbers.subarray(0, 2).forEach((size, index) => size !== old[1 + index].size && (this.buffers[1 + index] = newBuffer(device, size)));
    for (let at = 2; at < numbers.length; at += 4) {
      const [index, from, to, size] = numbers.subarray(at);
      encoder.copyBufferToBuffer(old[1 + index], from, this.buffers[1 + index], to, size);
    }
    new Float64Array(scratch.buffer).forEach((size, index) => this.#scratch[index]?.size >= size || (this.#scratch[index] = newBuffer(device, size)));
    const inputs = dispatches.length ? [bufferOf(device, input)] : [];
    inputs.forEach((buffer) => this.#dispatch(encoder, buffer, dispatches));
    device.queue.submit([encoder.finish()]);
    const replaced = old.filter((buffer) => !this.buffers.includes(buffer));
    [...inputs, ...replaced].forEach((buffer) => buffer.destroy());
    return replaced.length > 0;
  }

  /** @type {(encoder: GPUCommandEncoder, input: GPUBuffer, dispatches: import("./abi.js").Bytes[]) => void} */
  #dispatch(encoder, input, dispatches) {
    const device = this.#device;
    const { layout, module, pipelines } = (this.#passes ??= {
      layout: computeLayout(device, ["uniform", "storage", "storage", "storage", "storage", "read-only-storage", "read-only-storage", "read-only-storage"], true),
      module: device.createShaderModule({ code: this.wgsl("updates") }),
      pipelines: new Map(),
    });
    const storage = [...this.buffers.slice(1), ...this.#scratch, input, input, input].map((buffer) => ({ buffer }));
    const group = groupOf(device, layout, [{ buffer: input, size: STEP_BYTES }, ...storage]);
    const pass = encoder.beginComputePass();
    for (let at = 0; at < dispatches.length; at += 2) {
      const entryPoint = text(dispatches[at]);
      const [offset, x, y] = new Uint32Array(dispatches[at + 1].buffer);
      const pipeline = pipelines.get(entryPoint) ?? device.createComputePipeline({ layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }), compute: { module, entryPoint } });
      pipelines.set(entryPoint, pipeline);
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group, [offset]);
      pass.dispatchWorkgroups(x, y);
    }
    pass.end();
  }

  destroy() {
    this.isDestroyed = true;
    [...this.buffers, ...this.#scratch].forEach((buffer) => buffer.destroy());
    if (unfreed.unregister(this)) this.#wasm.calls.free_upload(this.#address);
  }
}
