// Headless Chromium, with WebGPU in software.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const FLAGS = "--enable-unsafe-webgpu --enable-features=Vulkan --use-vulkan=swiftshader --use-angle=swiftshader";

export function launch() {
  const onPath = process.env.PATH.split(delimiter).flatMap((at) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(at, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  assert(executablePath, "install Chromium, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: FLAGS.split(" ") });
}

export async function newPage(browser, width = 320, height = 180) {
  const page = await browser.newPage({ viewport: { width, height } });
  page.setDefaultTimeout(Number(process.env.PATIENCE ?? 300_000));
  page.on("pageerror", (error) => console.error(error));
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && console.error(message.text()));
  return page;
}

/** A PNG's channels. */
export const pixelsOf = (page, png) =>
  page.evaluate(async (text) => {
    const image = await createImageBitmap(await (await fetch(`data:image/png;base64,${text}`)).blob());
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, image.width, image.height).data.join();
  }, png.toString("base64")).then((text) => text.split(",").map(Number));

/** Asks until the answer is true. */
export async function eventually(question) {
  for (let tries = 0; !(await question()); tries++) assert(tries < 200, `never true: ${question}`);
}
