// Which of three's objects can go in a BVH, and their arrays.

import { InstancedMesh, Mesh } from "three";

/**
 * Whether an object is a mesh whose triangles are its geometry's own, and that three would test as any other.
 * @param {import("three").Object3D} object
 * @returns {object is Mesh}
 */
export function isTraceable(object) {
  if (!(object instanceof Mesh) || "isSkinnedMesh" in object || "isBatchedMesh" in object || (object.parent && "isLOD" in object.parent)) return false;
  const { attributes, morphAttributes } = object.geometry;
  const isUsual = object.raycast === Mesh.prototype.raycast || object.raycast === InstancedMesh.prototype.raycast;
  return isUsual && attributes.position?.itemSize === 3 && Boolean(attributes.position.array) && !morphAttributes.position;
}

/** @type {(mesh: Mesh) => number} The most instances that a mesh can have. */
export const slotsOf = (mesh) => (mesh instanceof InstancedMesh ? mesh.instanceMatrix.count : 1);

/**
 * A list that differs once a mesh's triangles have changed, as far as three has been told.
 * @param {Mesh} mesh
 */
export function stampOf(mesh) {
  const { attributes: { position }, index } = mesh.geometry;
  return [position, "data" in position ? position.data.version : position.version, index, index?.version, slotsOf(mesh)];
}

/** @param {import("three").BufferGeometry} geometry */
export function arraysOf({ attributes: { position }, index }) {
  const isPacked = position.array instanceof Float32Array && !("data" in position);
  const positions = isPacked ? position.array : new Float32Array(3 * position.count).map((_, at) => position.getComponent(Math.floor(at / 3), at % 3));
  const whole = (/** @type {number} */ count) => count - (count % 3);
  return { positions: positions.subarray(0, 3 * (index ? position.count : whole(position.count))), indices: index?.array.subarray(0, whole(index.count)) };
}
