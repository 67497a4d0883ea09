import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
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

export const sim = (args, input) => spawnSync(process.env.SIM, args, { cwd: scratch, input, encoding: "utf8" });

/** A disk that lies about fsync breaks even a correct store, so no mutant has to be built. */
export function seedThatBreaks(property, { isFirst = false } = {}) {
  for (let seed = 1; seed <= 2000; seed++) {
    const result = JSON.parse(sim(["worker", "--lying-fsync"], `{"seed":${seed}}\n`).stdout.trim().split("\n").at(-1));
    const violations = result.violations?.slice(0, isFirst ? 1 : undefined);
    if (violations?.some((violation) => violation.property === property)) return seed;
  }
  assert.fail(`no seed breaks ${property}`);
}

/** Whether all of an element is in the window, and not scrolled out of any box that holds it. */
export const isInSight = (locator) =>
  locator.evaluate(
    (element) =>
      new Promise((resolve) => {
        new IntersectionObserver(([{ intersectionRatio }]) => resolve(intersectionRatio > 0.95)).observe(element);
      }),
  );

/** Goes Back, and waits until the page has heard of it. */
export const goBack = (page) =>
  page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("hashchange", () => resolve());
        history.back();
      }),
  );

/** Fails if the page scrolls sideways, or if the accessibility checker objects to it. */
export async function assertUsable(page) {
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it scrolls sideways");
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
  assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), []);
}

/** Opens a file for `use`, and fails if the page logs an error or loads anything but the pages that links lead to. */
export async function withPage(file, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  const isPage = (request) => request.isNavigationRequest() && request.url().startsWith(pathToFileURL(scratch).href);
  page.on("request", (request) => !isPage(request) && faults.push(`loads ${request.url()}`));
  await page.goto(url + (options.hash ?? ""));
  try {
    await use(page);
  } finally {
    await page.close();
  }
  assert.deepEqual(faults, []);
}
