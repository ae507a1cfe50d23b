// `ObjectBVH` against three's own `Raycaster`.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as THREE from "three";
import { ObjectBVH } from "../src/three/index.js";

let seed = 7;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647 - 0.5;
const point = (size) => new THREE.Vector3(random(), random(), random()).multiplyScalar(size);
const scatter = (object) => {
  object.position.copy(point(6));
  object.rotation.setFromVector3(point(6));
  object.scale.copy(point(1).addScalar(1)).x *= Math.sign(random());
  object.updateMatrix();
  return object;
};
const material = (side) => new THREE.MeshBasicMaterial({ side });

function assertAlike(actual, expected, path) {
  if (expected?.isObject3D || typeof expected !== "object" || expected === null) return assert(actual === expected || Math.abs(actual - expected) < 2e-3, `${path}: ${actual}, not ${expected}`);
  assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort(), path);
  for (const key of Object.keys(expected)) assertAlike(actual[key], expected[key], `${path}.${key}`);
}

test("a scene that moves gives three's own records", async () => {
  const knot = new THREE.TorusKnotGeometry(0.7, 0.25, 24, 6);
  const sides = [THREE.FrontSide, THREE.BackSide, THREE.DoubleSide];
  const meshes = sides.map((side) => new THREE.Mesh(knot, material(side)));
  const crowd = new THREE.InstancedMesh(new THREE.IcosahedronGeometry(0.6), material(THREE.FrontSide), 12);
  const box = new THREE.Mesh(new THREE.BoxGeometry(2, 2, 2), [...sides, ...sides].map(material));
  const [unseen, partial] = [new THREE.Mesh(knot), new THREE.Mesh(knot.clone())];
  unseen.layers.set(1);
  partial.geometry.setDrawRange(30, 300);
  const line = new THREE.Line(new THREE.BufferGeometry().setFromPoints([point(9), point(9)]));
  const root = new THREE.Group().add(...meshes, crowd, unseen, partial, line, new THREE.Group().add(box));
  const bvh = await ObjectBVH.from(root);

  const edits = [
    () => {},
    () => (meshes[0].visible = false),
    () => (crowd.count = 7),
    () => root.add(new THREE.Mesh(new THREE.SphereGeometry(1))).remove(meshes[1]),
    () => box.geometry.addGroup(0, Infinity, 2),
    () => (box.parent.raycast = () => false),
    () => partial.geometry.scale(0.5, 2, 1),
  ];
  let compared = 0;
  for (const edit of edits) {
    edit();
    root.traverse((object) => object !== root && scatter(object));
    for (let slot = 0; slot < 12; slot++) {
      const { position, quaternion } = scatter(new THREE.Object3D());
      crowd.setMatrixAt(slot, new THREE.Matrix4().compose(position, quaternion, point(1).addScalar(1)));
    }
    crowd.computeBoundingSphere();
    bvh.update();
    for (let ray = 0; ray < 400; ray++) {
      const origin = point(20);
      const raycaster = new THREE.Raycaster(origin, point(6).sub(origin).normalize(), ray % 7, ray % 3 ? Infinity : 12);
      const expected = raycaster.intersectObject(root);
      assertAlike(bvh.intersect(raycaster), expected, "hits");
      assertAlike(bvh.intersect(Object.assign(raycaster, { firstHitOnly: true })), expected.slice(0, 1), "first");
      compared += expected.length;
    }
  }
  assert(compared > 300, `${compared}`);
  bvh.dispose();
});

test("a mesh that is too thin for the BVH is still picked", async () => {
  const floor = new THREE.Mesh(new THREE.BoxGeometry());
  floor.scale.set(2000, 0.001, 2000);
  const raycaster = new THREE.Raycaster(new THREE.Vector3(1, 9, 2), new THREE.Vector3(0, -1, 0));
  assertAlike((await ObjectBVH.from(floor)).intersect(raycaster).map(({ distance }) => distance), [8.9995], "hits");
});
