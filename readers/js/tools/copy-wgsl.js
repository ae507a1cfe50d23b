// Copies the project's WGSL into a module, so that the package needs no loader for it, and the licences beside that.

import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";

/** @param {string[]} names */
const joined = (...names) =>
  JSON.stringify(names.map((name) => readFileSync(new URL(`../../../shaders/wgsl/${name}.wgsl`, import.meta.url), "utf8")).join("\n"));

const library = joined("api", "rounding", "ray", "intersect", "crossing", "seams", "scene", "surface", "spawn", "storage", "binary", "ordered", "stack_private");
const texts = { library, noFilter: joined("no_filter"), noCustom: joined("no_custom"), batch: joined("batch") };
const lines = Object.entries(texts).map(([name, text]) => `/** @type {string} */\nexport const ${name} = ${text};\n`);
mkdirSync(new URL("../generated", import.meta.url), { recursive: true });
writeFileSync(new URL("../generated/wgsl.js", import.meta.url), lines.join(""));
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(new URL(`../../../${name}`, import.meta.url), new URL(`../generated/${name}`, import.meta.url));
