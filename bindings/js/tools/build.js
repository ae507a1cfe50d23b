// Compiles the two WebAssembly modules, and writes them and the worker's text into `generated`.

import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

const TARGET = "wasm32-unknown-unknown";
const at = (/** @type {string} */ path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const succeeds = (/** @type {string[]} */ ...[program, ...words]) => spawnSync(program, words, { stdio: ["ignore", 2, 2] }).status === 0;

/** The environment of a Rust that has the target: this one, with rustup's help if need be, or else one from conda-forge. */
function toolchain() {
  const library = spawnSync("rustc", ["--print", "target-libdir", "--target", TARGET], { encoding: "utf8" }).stdout?.trim();
  if (library && existsSync(library)) return process.env;
  const prefix = at("../../target/rust");
  const env = { ...process.env, PATH: join(prefix, "bin") + delimiter + process.env.PATH };
  if (existsSync(join(prefix, "lib/rustlib", TARGET))) return env;
  if (succeeds("rustup", "target", "add", TARGET)) return process.env;
  const [, version] = /** @type {string[]} */ (/rust-version = "(.*)"/.exec(readFileSync(at("wasm/Cargo.toml"), "utf8")));
  if (succeeds("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", `rust=${version}`, `rust-std-${TARGET}=${version}`)) return env;
  throw new Error(`Rust's ${TARGET} target is missing, and neither rustup nor micromamba could install it`);
}

const env = { ...toolchain(), CARGO_TARGET_DIR: at("../target/wasm") };
/** @param {string[]} words */
const cargo = (...words) => execFileSync("cargo", words, { cwd: at("wasm"), env, stdio: ["ignore", 2, 2] });
/** @type {(name: string, text: string) => void} */
const write = (name, text) => writeFileSync(at(`generated/${name}.js`), `/** @type {string} */\nconst text = ${JSON.stringify(text)};\nexport default text;\n`);

if (process.argv.includes("--lint")) {
  cargo("fmt", "--check");
  cargo("clippy", "--quiet", "--locked", "--", "-D", "warnings");
}
cargo("build", "--quiet", "--release", "--locked");
mkdirSync(at("generated"), { recursive: true });
for (const name of ["core", "importer"]) {
  const module = readFileSync(join(env.CARGO_TARGET_DIR, TARGET, `release/boxwood_wasm_${name}.wasm`));
  console.error(`${name}.wasm has ${module.length} bytes, and ${gzipSync(module, { level: 9 }).length} gzipped`);
  write(name, module.toString("base64"));
}
write("worker", readFileSync(at("src/worker.js"), "utf8").replace(/^import .*$/m, () => readFileSync(at("src/abi.js"), "utf8")));
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(at(`../../${name}`), at(`generated/${name}`));
