import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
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

export const WIDTHS = [
  { viewport: { width: 1280, height: 720 } },
  { viewport: { width: 390, height: 844 }, colorScheme: "dark" },
];

/** Fails if the page scrolls sideways, or if the accessibility checker objects to it. */
export async function assertUsable(page) {
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it scrolls sideways");
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
  assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), []);
}

/** Opens a file for `use`, and fails if the page logs an error or loads anything else. */
export async function withPage(file, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().split("#")[0] !== url && faults.push(`loads ${request.url()}`));
  await page.goto(url + (options.hash ?? ""));
  await use(page);
  await page.close();
  assert.deepEqual(faults, []);
}
