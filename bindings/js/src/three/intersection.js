// Turns a hit into the record that three's `Raycaster` gives.

import { BackSide, DoubleSide, Matrix3, Triangle, Vector2, Vector3 } from "three";

const corners = new Triangle();
const toMesh = new Matrix3();
const heading = new Vector3();

/**
 * A record for each material that draws the triangle from the ray's side.
 * @param {import("../scene.js").Hit} hit
 * @param {import("three").Ray} ray
 * @param {import("three").Mesh} object
 * @param {number | undefined} instanceId
 * @param {import("three").Matrix4} toWorld
 * @returns {import("three").Intersection[]}
 */
export function intersectionsOf(hit, ray, object, instanceId, toWorld) {
  const { groups, drawRange } = object.geometry;
  const first = 3 * hit.triangle;
  const holds = (/** @type {{start: number, count: number}} */ { start, count }) => start <= first && first < start + count;
  const isFront = ray.direction.dot(heading.fromArray(hit.normal)) < 0;
  const materials = [object.material].flat();
  const used = Array.isArray(object.material) ? groups.filter(holds).map(({ materialIndex = -1 }) => materialIndex) : [0];
  const isSeen = (/** @type {number} */ at) => holds(drawRange) && materials[at] && (materials[at].side === DoubleSide || isFront !== (materials[at].side === BackSide));
  return used.filter(isSeen).map((materialIndex) => recordOf(materialIndex, hit, ray, object, instanceId, toWorld));
}

/** @type {(materialIndex: number, ...rest: Parameters<typeof intersectionsOf>) => import("three").Intersection} */
function recordOf(materialIndex, hit, ray, object, instanceId, toWorld) {
  const { index, attributes } = object.geometry;
  const first = 3 * hit.triangle;
  const [a, b, c] = [first, first + 1, first + 2].map((at) => index?.getX(at) ?? at);
  const barycoord = new Vector3(1 - hit.u - hit.v, hit.u, hit.v);
  const face = { a, b, c, normal: corners.setFromAttributeAndIndices(attributes.position, a, b, c).getNormal(new Vector3()), materialIndex };
  /** @type {import("three").Intersection} */
  const record = { distance: hit.t * ray.direction.length(), point: new Vector3(...hit.point), object, face, faceIndex: hit.triangle, barycoord };
  const mix = (/** @type {string} */ name, /** @type {number} */ k) => barycoord.x * attributes[name].getComponent(a, k) + hit.u * attributes[name].getComponent(b, k) + hit.v * attributes[name].getComponent(c, k);
  if (attributes.uv) record.uv = new Vector2(mix("uv", 0), mix("uv", 1));
  if (attributes.uv1) record.uv1 = new Vector2(mix("uv1", 0), mix("uv1", 1));
  if (attributes.normal) {
    // It is in the mesh's own space, and faces the ray.
    record.normal = new Vector3(mix("normal", 0), mix("normal", 1), mix("normal", 2));
    if (record.normal.dot(heading.copy(ray.direction).applyMatrix3(toMesh.setFromMatrix4(toWorld).invert())) > 0) record.normal.negate();
  }
  if (instanceId !== undefined) record.instanceId = instanceId;
  return record;
}
