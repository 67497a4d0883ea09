import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** Text that runs a script, adds an element or closes one wherever it is taken for markup. */
export const HOSTILE = `</script></pre><img src=x onerror="console.error('ran')">|\`'&amp;`;

export const scratch = mkdtempSync(join(tmpdir(), "mutate-browser-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** Opens a file for `use`, and fails if the page logs an error or loads anything else. */
export async function withPage(file, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url() !== url && faults.push(`loads ${request.url()}`));
  await page.goto(url);
  await use(page);
  await page.close();
  assert.deepEqual(faults, []);
}
