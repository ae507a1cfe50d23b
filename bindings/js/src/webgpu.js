// Short ways to make WebGPU's buffers and bind groups.

/** @type {(device: GPUDevice, size: number) => GPUBuffer} */
export function newBuffer(device, size) {
  const { STORAGE, UNIFORM, COPY_DST, COPY_SRC } = GPUBufferUsage;
  return device.createBuffer({ label: "boxwood", size, usage: STORAGE | UNIFORM | COPY_DST | COPY_SRC });
}

/** @type {(device: GPUDevice, data: ArrayBufferView<ArrayBuffer>) => GPUBuffer} */
export function bufferOf(device, data) {
  const buffer = newBuffer(device, data.byteLength);
  device.queue.writeBuffer(buffer, 0, data);
  return buffer;
}

/** @type {(device: GPUDevice, types: GPUBufferBindingType[], hasDynamicUniform?: boolean) => GPUBindGroupLayout} */
export const computeLayout = (device, types, hasDynamicUniform = false) =>
  device.createBindGroupLayout({
    entries: types.map((type, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer: { type, hasDynamicOffset: hasDynamicUniform && type === "uniform" } })),
  });

/** @type {(device: GPUDevice, layout: GPUBindGroupLayout, resources: GPUBufferBinding[]) => GPUBindGroup} */
export const groupOf = (device, layout, resources) => device.createBindGroup({ layout, entries: resources.map((resource, binding) => ({ binding, resource })) });
