// Copies the project's WGSL into a module, so that the package needs no loader for it, and the licences beside that.

import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";

/** @param {string[]} names */
const joined = (...names) => names.map((name) => readFileSync(new URL(`../../../shaders/wgsl/${name}.wgsl`, import.meta.url), "utf8")).join("\n");

const library = joined(
  ...["types", "api", "surface", "spawn"].map((name) => `interface/${name}`),
  ...["rounding", "ray", "instance", "box", "triangle", "triangle_precise", "hits"].map((name) => `geometry/${name}`),
  ...["contract", "unpack", "records", "two_buffers"].map((name) => `storage/${name}`),
  ...["binary", "ordered", "stack_private"].map((name) => `kernels/${name}`),
);
const batch = joined("passes/batch_common", "passes/batch", "passes/store_hits");
const texts = { library, noFilter: joined("interface/no_filter"), noCustom: joined("interface/no_custom"), batch };
const lines = Object.entries(texts).map(([name, text]) => `/** @type {string} */\nexport const ${name} = ${JSON.stringify(text)};\n`);

// The tracer fills structs by their fields' names, so it needs each field's offset and each struct's size, in words.
/** @type {Record<string, number>} */
const sizes = { u32: 1, f32: 1, vec2u: 2, vec3f: 3 };
const contract = joined("storage/contract");
for (const [, name, body] of contract.matchAll(/^struct (\w+) \{([^}]*)\}/gm)) {
  sizes[name] = 0;
  const offsets = [...body.matchAll(/^ +(\w+): (\w+),/gm)].map(([, field, type]) => [field, (sizes[name] += sizes[type]) - sizes[type]]);
  lines.push(`export const ${name} = ${JSON.stringify({ ...Object.fromEntries(offsets), words: sizes[name] })};\n`);
}
for (const [, name, value] of contract.matchAll(/^const (\w+) = (\w+)u;/gm)) lines.push(`export const ${name} = ${value};\n`);

mkdirSync(new URL("../generated", import.meta.url), { recursive: true });
writeFileSync(new URL("../generated/wgsl.js", import.meta.url), lines.join(""));
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(new URL(`../../../${name}`, import.meta.url), new URL(`../generated/${name}`, import.meta.url));
