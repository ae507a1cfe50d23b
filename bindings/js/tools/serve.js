// Usage: node serve.js BLOB [CAMERA]
// Serves the page on loopback, with BLOB as the scene that it starts with.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";

/** @type {Record<string, string>} */
const TYPES = { html: "text/html", js: "text/javascript", wgsl: "text/plain" };

/**
 * @param {string} blob
 * @returns {Promise<{url: string, close: () => void}>}
 */
export async function serve(blob) {
  const server = createServer(async (request, response) => {
    const [, own, extension] = /^\/((?:page|src|generated)\/[a-z-]+\.(html|js|wgsl))(?:\?.*)?$/.exec(request.url ?? "") ?? [];
    const file = request.url === "/page/demo.bxw" ? blob : own && new URL(`../${own}`, import.meta.url);
    const body = file && (await readFile(file).catch(() => undefined));
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extension] ?? "application/octet-stream" }).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}/page/index.html`, close: () => server.close() };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.log(`Open ${(await serve(process.argv[2])).url}?${process.argv[3] ?? ""}`);
}
