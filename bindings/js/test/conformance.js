// The conformance set, whose hits are Rust's.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const SET = fileURLToPath(new URL("../../../readers/conformance", import.meta.url));
export const read = (path) => new Uint8Array(readFileSync(join(SET, path)));
const ANY_TRIANGLE = 0xfffffffe;

/** The blobs that have hits. `check` takes the arrays of a tracer's hits. */
export const traceable = readdirSync(join(SET, "valid"))
  .filter((name) => name.endsWith(".hits"))
  .map((name) => {
    const { buffer } = read(`valid/${name}`);
    const [floats, words] = [new Float32Array(buffer), new Uint32Array(buffer)];
    const check = (hits) => {
      assert.equal(hits.t.length, words.length / 13);
      hits.t.forEach((t, ray) => {
        const [expected, named] = [floats.subarray(13 * ray + 8), words.subarray(13 * ray + 11)];
        const isNamed = hits.triangle[ray] === named[0] && hits.instance[ray] === named[1] && Math.hypot(hits.u[ray] - expected[1], hits.v[ray] - expected[2]) < 1e-3;
        assert(t === expected[0] || Math.abs(t / expected[0] - 1) < 1e-4, `${name}, ray ${ray}: ${t}, not ${expected[0]}`);
        assert(isNamed || named[0] === ANY_TRIANGLE, `${name}, ray ${ray}: ${hits.triangle[ray]} of ${hits.instance[ray]}`);
      });
    };
    return { name: name.replace(".hits", ".bxw"), rays: floats.filter((_, at) => at % 13 < 8), check };
  });
