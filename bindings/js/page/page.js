// Opens what is dropped on the page, and answers the pointer.

import { Scene } from "../src/index.js";
import { Orbit } from "./orbit.js";
import { PathTracer, openDevice } from "./path-tracer.js";

const [canvas] = document.getElementsByTagName("canvas");
const [picker] = document.getElementsByTagName("input");
const [progress] = document.getElementsByTagName("progress");
const [saver] = document.getElementsByTagName("button");
const address = new URLSearchParams(location.search);
/** The pixels that a pointer may move in a click. */
const CLICK_SLACK = 4;

/** @type {{name: string, scene: Scene, orbit: Orbit, picture?: PathTracer} | undefined} */
let shown;
let queue = Promise.resolve();
let dragged = 0;

/** @type {(id: "device" | "status" | "warnings" | "picked" | "samples", text: string, isError?: boolean) => void} */
function say(id, text, isError = false) {
  Object.assign(/** @type {HTMLElement} */ (document.getElementById(id)), { textContent: text, className: isError ? "error" : "" });
}

const opening = openDevice((problem) => say("device", problem, true));

/** @type {(file: File, linked: File[]) => Promise<{scene: Scene, warnings: string[]}>} */
async function read(file, linked) {
  if (/\.bxw$/i.test(file.name)) return { scene: await Scene.open(await file.arrayBuffer()), warnings: [] };
  const { importMesh } = await import("../src/import.js");
  return importMesh(file, { linked, onProgress: (fraction) => (progress.value = fraction) });
}

/** @param {File[]} files One is the scene, and the others are those that it links to. */
async function open(files) {
  const file = files.find(({ name }) => /\.(bxw|obj|ply|stl|gltf|glb)$/i.test(name)) ?? files[0];
  if (!file) return;
  say("status", `Opening ${file.name}…`);
  progress.removeAttribute("value");
  progress.hidden = false;
  try {
    const { scene, warnings } = await read(file, files.filter((other) => other !== file));
    // The address places the camera for the first scene only.
    const orbit = new Orbit(scene.bounds, shown ? new URLSearchParams() : address);
    const device = await opening;
    const picture = device && (await PathTracer.create(device, scene, address));
    shown?.picture?.destroy();
    shown?.scene.free();
    shown = { name: file.name, scene, orbit, picture };
    saver.disabled = false;
    say("warnings", warnings.slice(0, 5).join("\n"));
    say("picked", "");
    await picture?.start(canvas, orbit, (count) => say("samples", `Samples a pixel: ${count}`));
    say("status", `${file.name}: ${picture ? "drag to orbit, turn the wheel to zoom, and click to pick." : "ready to save."}`);
  } catch (error) {
    say("warnings", /\.gltf$/i.test(file.name) ? "Drop a glTF together with the files that it links to." : "");
    say("status", `${file.name} cannot be shown: ${/** @type {Error} */ (error).message}.`, true);
  }
  progress.hidden = true;
}

/** @param {Iterable<File> | null | undefined} list */
function openInTurn(list) {
  const files = [...(list ?? [])];
  queue = queue.then(() => open(files));
}

canvas.addEventListener("click", ({ offsetX, offsetY }) => {
  if (!shown || dragged > CLICK_SLACK) return;
  const { scene, orbit, picture } = shown;
  const { eye, corner, right, down } = orbit.frame(canvas.clientWidth, canvas.clientHeight);
  const hit = scene.raycast(eye, corner.map((value, k) => value + right[k] * offsetX + down[k] * offsetY));
  const name = hit && (scene.names[scene.instances.indexOf(hit.instance)] || `Object ${hit.instance}`);
  say("picked", hit ? `${name}, triangle ${hit.triangle}, at ${hit.point.map((value) => value.toFixed(3)).join(", ")}` : "Nothing is there.");
  picture?.mark(hit?.point, 0.04 * orbit.halfHeight * (hit?.t ?? 0));
});
canvas.addEventListener("pointerdown", () => (dragged = 0));
canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
  if (!buttons) return;
  dragged += Math.hypot(movementX, movementY);
  shown?.orbit.turn(movementX / canvas.clientHeight, movementY / canvas.clientHeight);
  shown?.picture?.restart();
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (shown) shown.orbit.distance *= 1.12 ** Math.sign(event.deltaY);
  shown?.picture?.restart();
});
saver.onclick = () => {
  if (!shown) return;
  const href = URL.createObjectURL(new Blob([shown.scene.toBytes({ compact: true })]));
  Object.assign(document.createElement("a"), { href, download: shown.name.replace(/(\.\w+)?$/, ".bxw") }).click();
  URL.revokeObjectURL(href);
};
picker.onchange = () => {
  openInTurn(picker.files);
  picker.value = "";
};
window.onresize = () => shown?.picture?.restart();
window.ondragover = (event) => event.preventDefault();
window.ondrop = (event) => {
  event.preventDefault();
  openInTurn(event.dataTransfer?.files);
};

const demo = await fetch("demo.bxw");
if (demo.ok) openInTurn([new File([await demo.blob()], "demo.bxw")]);
