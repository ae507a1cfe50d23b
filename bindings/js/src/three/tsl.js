// TSL functions that trace a scene. three numbers a material's bindings itself, so the library's own are replaced by storage nodes.

import { float, storage, vec3, wgsl, wgslFn } from "three/tsl";
import { StorageBufferAttribute } from "three/webgpu";
import { Upload } from "../upload.js";

/** @typedef {import("three/webgpu").Node} Node */

const FAR = 3e38;
const BUFFERS = ["header", "nodes", "data"];
/** Each scene has a prefix for its names, so that several can be in one material. */
let scenes = 0;

/** @type {(library: string, prefix: string) => string} */
function adapt(library, prefix) {
  const fields = [.../** @type {string[]} */ (/struct BxwScene \{([^}]*)\}/.exec(library))[1].matchAll(/: (\w+),/g)];
  const words = fields.map(([, type], at) => `bitcast<${type}>(${prefix}header.value[${at >> 2}][${at & 3}])`);
  const unbound = library.replaceAll(/^@group.*$/gm, "").replaceAll(/\bbxw_(nodes|data)\[/g, `${prefix}$1.value[`);
  return `${unbound}\nvar<private> bxw_scene: BxwScene;\nfn bxw_load_scene() { bxw_scene = BxwScene(${words}); }\n`;
}

/** @type {(origin: any, direction: any, near: any, far: any) => Node[]} WGSL has no infinity. */
const rayOf = (origin, direction, near, far) => [vec3(origin), vec3(direction), float(near), float(typeof far === "number" ? Math.min(far, FAR) : far)];

export class TraceNodes {
  #upload;
  #closest;
  #any;

  /**
   * @param {import("three/webgpu").WebGPURenderer} renderer
   * @param {import("../scene.js").Scene} scene
   * @param {number} mask
   */
  constructor(renderer, scene, mask) {
    // three has no public way to reach the buffer of an attribute.
    const backend = /** @type {{device?: GPUDevice, createStorageAttribute(attribute: object): void, get(attribute: object): {buffer: GPUBuffer}}} */ (/** @type {unknown} */ (renderer.backend));
    if (!backend.device) throw new Error("tracing in a material needs WebGPU, and this renderer has fallen back to WebGL");
    const prefix = `boxwood${scenes++}_`;
    /** @type {Node[]} */
    const buffers = [];
    this.#upload = new Upload(backend.device, scene, { dynamic: true }, (bytes, index) => {
      const attribute = new StorageBufferAttribute(new Uint32Array(bytes.buffer), 4);
      buffers.push(storage(attribute, "uvec4").toReadOnly().setName(prefix + BUFFERS[index]));
      backend.createStorageAttribute(attribute);
      return backend.get(attribute).buffer;
    });
    this.#upload.update();
    const library = adapt(this.#upload.wgsl("library"), prefix);
    /** To include in a `wgslFn` of your own. Call `bxw_load_scene()` there first, and subtract `origin` from the world's points. */
    this.library = wgsl(library, buffers);
    /** The point of the world that the library's coordinates count from. It is 0 unless the scene is far away. */
    this.origin = this.#upload.origin;

    const prefixed = (/** @type {string} */ code) => code.replaceAll(/\b(?=bxw_|Bxw|BXW_)/g, prefix);
    const includes = [wgsl(prefixed(library), buffers)];
    const ray = `bxw_load_scene(); let ray = BxwRay(origin - vec3f(${this.origin}), near, direction, far);`;
    const inputs = "origin: vec3f, direction: vec3f, near: f32, far: f32";
    this.#any = wgslFn(prefixed(`fn bxw_node_occluded(${inputs}) -> f32 { ${ray} return f32(bxw_is_hit(bxw_trace(ray, BXW_ANY_HIT, ${mask}u))); }`), includes);
    this.#closest = wgslFn(
      prefixed(`fn bxw_node_trace(${inputs}) -> vec4f { ${ray} let hit = bxw_trace(ray, 0u, ${mask}u);
        if bxw_is_hit(hit) { return vec4f(bxw_normal(hit), hit.t); }
        return vec4f(0.0, 0.0, 0.0, -1.0); }`),
      includes,
    );
  }

  /**
   * A float: 1 if the ray hits a visible mesh, and else 0. Vectors are in the world's coordinates.
   * @type {(origin: any, direction: any, near?: any, far?: any) => any}
   */
  occluded = (origin, direction, near = 0, far = FAR) => this.#any(...rayOf(origin, direction, near, far));

  /**
   * A vec4: the normal of the nearest hit, and in `w` its `t`, which is -1 for a miss.
   * @type {(origin: any, direction: any, near?: any, far?: any) => any}
   */
  trace = (origin, direction, near = 0, far = FAR) => this.#closest(...rayOf(origin, direction, near, far));

  /** `ObjectBVH` calls this. Its meshes never change, so the buffers never grow. */
  update() {
    this.#upload.update();
  }

  dispose() {
    this.#upload.destroy();
  }
}
