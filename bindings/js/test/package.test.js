// The packed tarball, in a new Vite project outside the checkout. Its pages are the READMEs' code.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { eventually, launch, newPage, pixelsOf } from "./browser.js";
import { SET, traceable } from "./conformance.js";

const here = new URL("..", import.meta.url);
const project = mkdtempSync(join(tmpdir(), "boxwood-"));
const blocksOf = (path) => [...readFileSync(new URL(path, here), "utf8").matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code);
const [queries, three, webgpu, front] = ["README.md", "../../README.md"].flatMap(blocksOf);
const pages = {
  queries,
  three: `${three}window.ball = ball;
    window.addRoof = async () => {
      const roof = await (await ObjectBVH.from(new THREE.Mesh(new THREE.BoxGeometry(1, 1, 1)).translateY(50))).nodes(renderer);
      const belowRoof = roof.trace(positionWorld, vec3(0, 1, 0), 0, Infinity).w.greaterThan(0).select(1, 0);
      Object.assign(material, { colorNode: mix(material.colorNode, color("red"), belowRoof), needsUpdate: true });
    };`,
  webgpu: `${webgpu}Object.assign(window, { BoxwoodBlob, Tracer, device });`,
  front: `${front}console.log(hit.t);`,
  importer: `import { importMesh } from "boxwood-bvh/import"; console.log((await importMesh(new File(["v 0 1 0\\nv 0 1 4\\nv 4 1 0\\nf 1 2 3"], "a.obj"))).scene.raycast([1, 9, 1], [0, -1, 0]).t);`,
};
let browser, vite, servers = [];

before(async () => {
  execSync(`npm pack --silent --pack-destination "${project}"`, { cwd: here });
  const { devDependencies } = JSON.parse(readFileSync(new URL("package.json", here), "utf8"));
  const dependencies = { "boxwood-bvh": `file:${readdirSync(project)[0]}`, three: devDependencies.three, vite: "^8" };
  writeFileSync(join(project, "package.json"), JSON.stringify({ type: "module", dependencies }));
  execSync("npm install --silent --no-audit --no-fund", { cwd: project });
  for (const [name, code] of Object.entries(pages)) {
    writeFileSync(join(project, `${name}.js`), code);
    writeFileSync(join(project, `${name}.html`), `<!doctype html><link rel="icon" href="data:,"><body style="margin: 0"><script type="module" src="/${name}.js"></script>`);
  }
  vite = await import(pathToFileURL(join(project, "node_modules/vite/dist/node/index.js")));
  const shared = { root: project, logLevel: "error" };
  await vite.build({ ...shared, build: { rollupOptions: { input: Object.keys(pages).map((name) => join(project, `${name}.html`)) } } });
  const address = { host: "127.0.0.1", port: 0 };
  servers = [await vite.preview({ ...shared, preview: address }), await (await vite.createServer({ ...shared, server: address })).listen()];
  browser = await launch();
});

after(async () => {
  await browser?.close();
  for (const server of servers) await server.close();
  rmSync(project, { recursive: true });
});

/** Opens a page, and waits until it has logged these lines. */
async function open(name, expected, server = servers[0]) {
  const page = await newPage(browser, 256, 256);
  await page.route("**/*.bxw", (route) => route.fulfill({ path: join(SET, "valid", new URL(route.request().url()).pathname.replace("sponza", "1-flat")) }));
  const lines = [];
  const logged = page.waitForEvent("console", (message) => message.type() === "log" && lines.push(message.text()) === expected.length);
  await page.goto(`${server.resolvedUrls.local[0]}${name}.html`);
  await logged;
  assert.deepEqual(lines, expected);
  return page;
}

test("it picks and imports, once bundled and from the development server", async () => {
  for (const server of servers) {
    for (const [name, lines] of [["queries", ["5 3", "0.5"]], ["front", ["9"]], ["importer", ["8"]]]) await (await open(name, lines, server)).close();
  }
});

test("it traces on WebGPU, and the hits read back are Rust's", async () => {
  const page = await open("webgpu", ["9"]);
  const { name, rays, check } = traceable.find(({ name }) => name === "1-placed.bxw");
  check(await page.evaluate(async ([name, rays]) => {
    const tracer = new window.Tracer(window.device, new window.BoxwoodBlob(await (await fetch(name)).arrayBuffer()));
    return Object.fromEntries(Object.entries(await tracer.trace(Float32Array.from(rays))).map(([field, column]) => [field, [...column]]));
  }, [name, [...rays]]));
  await page.close();
});

test("a three.js material traces a shadow, which follows its ball, and a second scene", async () => {
  const page = await open("three", ["true"]);
  // The floor below the ball, and to its right.
  const floorIs = async (expected) => {
    const pixels = await pixelsOf(page, await page.screenshot(process.env.PICTURE && { path: process.env.PICTURE }));
    return [128, 183].map((x) => pixels.slice(4 * (256 * 180 + x)).slice(0, 3).join()).join(" ") === expected;
  };
  await eventually(() => floorIs("0,0,128 245,222,179"));
  await page.evaluate(() => window.ball.translateX(2));
  await eventually(() => floorIs("245,222,179 0,0,128"));
  await page.evaluate(() => window.addRoof());
  await eventually(() => floorIs("255,0,0 0,0,128"));
  await page.close();
});
