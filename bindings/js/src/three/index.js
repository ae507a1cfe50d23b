// `boxwood-bvh/three`: a BVH over an `Object3D`, which answers a `Raycaster`, and traces in a material.

import { Matrix4, Object3D } from "three";
import { ALL } from "../arguments.js";
import { Scene } from "../scene.js";
import { intersectionsOf } from "./intersection.js";
import { arraysOf, isTraceable, slotsOf, stampOf } from "./meshes.js";

/** @typedef {import("three").Mesh} Mesh */
/** @typedef {import("three").Raycaster & {firstHitOnly?: boolean}} Raycaster */

/**
 * A mesh as it was built. Each of its instances is an object of the scene, numbered from `first`.
 * @typedef {{first: number, count: number, stamp: unknown[]}} Entry
 */

/** The mask of a hidden object. A `Raycaster` sees those, and a material does not. */
const HIDDEN = 1;
/** The `mask` with which a query of `ObjectBVH.scene` sees only what is visible. */
export const VISIBLE = ~HIDDEN >>> 0;
const matrix = new Matrix4();

/** The meshes under one `Object3D`, in a BVH. */
export class ObjectBVH {
  #root;
  #entries;
  /** @type {Mesh[]} The mesh of each of the scene's objects. */
  #meshes;
  /** Each object's matrix and mask, as the scene has them. */
  #matrices;
  #masks;
  /** @type {Object3D[]} What the scene cannot answer for, so that three must. */
  #others = [];
  /** @type {Map<object, import("./tsl.js").TraceNodes>} By renderer. */
  #nodes = new Map();

  /**
   * @private
   * @param {Object3D} root
   * @param {Scene} scene
   * @param {Map<Mesh, Entry>} entries
   */
  constructor(root, scene, entries) {
    /** The scene, for closest points, inside tests and shape casts. `objectOf` names what they hit. */
    this.scene = scene;
    this.#root = root;
    this.#entries = entries;
    this.#meshes = [...entries].flatMap(([mesh, { count }]) => Array(count).fill(mesh));
    this.#matrices = this.#meshes.map(() => new Matrix4());
    this.#masks = this.#meshes.map(() => ALL);
    this.update();
  }

  /**
   * Builds a tree for each geometry under `root`, and places each mesh and each instance of one.
   * @param {Object3D} root
   * @param {import("../scene.js").BuildOptions} [options]
   */
  static async from(root, options) {
    /** @type {Map<Mesh, Entry>} */
    const entries = new Map();
    /** @type {Map<unknown, import("../arguments.js").Geometry>} */
    const arrays = new Map();
    /** @type {import("../arguments.js").SceneObject[]} */
    const objects = [];
    root.traverse((mesh) => {
      if (!isTraceable(mesh)) return;
      const geometry = arrays.get(mesh.geometry) ?? arraysOf(mesh.geometry);
      arrays.set(mesh.geometry, geometry);
      const count = slotsOf(mesh);
      entries.set(mesh, { first: objects.length, count, stamp: stampOf(mesh) });
      // `update` places them. A transform that was built in could be one that flattens, and so could not change.
      for (let slot = 0; slot < count; slot++) objects.push({ ...geometry, name: mesh.name });
    });
    return new ObjectBVH(root, await Scene.build(objects, options), entries);
  }

  /** Follows the objects' matrices and visibility. Call it once a frame, after they have moved. */
  update() {
    this.#root.updateWorldMatrix(true, true);
    this.#others = [];
    const masks = new Uint32Array(this.#masks.length);
    /** @type {(object: Object3D, isVisible: boolean) => void} */
    const visit = (object, isVisible) => {
      const isHeld = isTraceable(object) && this.#follow(object, masks, isVisible ? ALL : HIDDEN);
      if (!isHeld && object.raycast !== Object3D.prototype.raycast) this.#others.push(object);
      object.children.forEach((child) => visit(child, isVisible && child.visible));
    };
    visit(this.#root, this.#root.visible);
    masks.forEach((mask, instance) => mask !== this.#masks[instance] && this.scene.setMask(instance, (this.#masks[instance] = mask)));
    this.#nodes.forEach((nodes) => nodes.update());
  }

  /**
   * Places a mesh's objects, and gives them `mask`. Returns false if the scene cannot answer for the mesh.
   * @type {(mesh: Mesh, masks: Uint32Array, mask: number) => boolean}
   */
  #follow = (mesh, masks, mask) => {
    const entry = this.#entries.get(mesh);
    if (!entry || stampOf(mesh).some((value, at) => value !== entry.stamp[at])) return false;
    const instanced = "isInstancedMesh" in mesh ? /** @type {import("three").InstancedMesh} */ (mesh) : undefined;
    for (let slot = 0; slot < Math.min(instanced?.count ?? 1, entry.count); slot++) {
      const instance = entry.first + slot;
      if (instanced) instanced.getMatrixAt(slot, matrix);
      else matrix.identity();
      if (!matrix.premultiply(mesh.matrixWorld).equals(this.#matrices[instance])) {
        // three's rays do not hit what has no inverse either.
        if (!(Math.abs(matrix.determinant()) > 0)) continue;
        try {
          this.scene.setTransform(instance, matrix);
        } catch (error) {
          if (!(error instanceof RangeError) && /** @type {{code?: string}} */ (error).code !== "bad-input") throw error;
          masks.fill(0, entry.first, instance);
          return false;
        }
        this.#matrices[instance].copy(matrix);
      }
      masks[instance] = mask;
    }
    return true;
  };

  /**
   * The mesh that a hit's `instance` names, and which of its instances if it has them.
   * @param {number} instance
   */
  objectOf(instance) {
    const object = this.#meshes[instance];
    if (!object) throw new RangeError(`${instance} is not an object's number`);
    const first = this.#entries.get(object)?.first ?? NaN;
    return { object, instanceId: "isInstancedMesh" in object ? instance - first : undefined };
  }

  /**
   * What `raycaster.intersectObject(root)` gives, from near to far. If `raycaster.firstHitOnly` is set, just the nearest, which is quicker.
   * @param {Raycaster} raycaster
   */
  intersect(raycaster) {
    const { ray, near, far, layers, firstHitOnly } = raycaster;
    const length = ray.direction.length();
    const range = { near: near / length, far: far / length };
    /** @type {import("three").Intersection[]} */
    const found = [];
    /** @type {Object3D[]} The objects whose `raycast` returned false, which leaves out all below them. */
    const closed = [];
    /** @type {(object: Object3D | null) => boolean} */
    const isClosed = (object) => object !== null && (closed.includes(object) || isClosed(object.parent));
    const isSeen = (/** @type {Object3D} */ object) => object.layers.test(layers) && !(closed.length && isClosed(object));
    for (const object of this.#others) if (isSeen(object) && /** @type {unknown} */ (object.raycast(raycaster, found)) === false) closed.push(object);

    const describe = (/** @type {import("../scene.js").Hit} */ hit) => {
      const { object, instanceId } = this.objectOf(hit.instance);
      return isSeen(object) ? intersectionsOf(hit, ray, object, instanceId, this.#matrices[hit.instance]) : [];
    };
    const nearest = firstHitOnly ? this.scene.raycast(ray.origin, ray.direction, range) : undefined;
    let own = nearest ? describe(nearest) : [];
    // The nearest triangle may be one that its side or its layer hides.
    if (nearest !== null && !own.length) own = this.scene.raycastAll(ray.origin, ray.direction, range).flatMap(describe);
    own.forEach((record) => found.push(record));
    found.sort((a, b) => a.distance - b.distance);
    return firstHitOnly ? found.slice(0, 1) : found;
  }

  /**
   * Uploads the scene to a renderer's GPU, and gives TSL functions that trace it. `update` keeps it up to date.
   * @param {import("three/webgpu").WebGPURenderer} renderer
   */
  async nodes(renderer) {
    const { TraceNodes } = await import("./tsl.js");
    await renderer.init();
    const nodes = this.#nodes.get(renderer) ?? new TraceNodes(renderer, this.scene, VISIBLE);
    this.#nodes.set(renderer, nodes);
    return nodes;
  }

  /** Frees the scene, and its copies on the GPU. */
  dispose() {
    this.#nodes.forEach((nodes) => nodes.dispose());
    this.#nodes.clear();
    this.scene.free();
  }
}
