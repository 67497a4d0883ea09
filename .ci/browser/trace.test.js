import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { HOSTILE, scratch, withPage } from "./support.js";

const sim = (args, input) => spawnSync(process.env.SIM, args, { cwd: scratch, input, encoding: "utf8" });

/** A disk that lies about fsync breaks even a correct store, so no mutant has to be built. */
function seedThatBreaks(property) {
  for (let seed = 1; seed <= 2000; seed++) {
    const result = JSON.parse(sim(["worker", "--lying-fsync"], `{"seed":${seed}}\n`).stdout.trim().split("\n").at(-1));
    if (result.violations?.some((violation) => violation.property === property)) return seed;
  }
  assert.fail(`no seed breaks ${property}`);
}

function pageOf(name, seed, ...flags) {
  const file = join(scratch, `${name}.html`);
  sim(["replay", "--seed", String(seed), "--html", file, ...flags]);
  return file;
}

async function isInView(element) {
  const [box, frame] = [await element.boundingBox(), await element.page().locator("#scroller").boundingBox()];
  return box.y >= frame.y && box.y + box.height <= frame.y + frame.height;
}

const whole = pageOf("whole", seedThatBreaks("linearizability"), "--lying-fsync");

test("a shrunk run opens on its violation, and a click shows the nodes' state", () =>
  withPage(pageOf("shrunk", seedThatBreaks("vote-durability"), "--lying-fsync", "--shrink"), async (page) => {
    assert.ok(await isInView(page.locator(".event.violation").first()));
    for (const mark of [".arrow", ".pill", ".span.sync", ".wash.down"]) {
      assert.notEqual(await page.locator(`#lanes ${mark}`).count(), 0, mark);
    }
    const crash = page.locator(".event", { hasText: "⇒ down" }).last();
    await crash.click();
    assert.equal(await page.innerText("#moment"), `State at ${await crash.locator("time").innerText()}`);
    assert.match(await page.innerText("#states .chosen"), /down/);
  }));

test("a whole run opens on its violation, draws only what is in view, and can be filtered", () =>
  withPage(whole, async (page) => {
    const shown = async () => parseInt(await page.innerText("#shown"));
    assert.ok(await isInView(page.locator(".event.violation").first()));
    const all = await shown();
    assert.ok(all > 100 && (await page.locator(".event").count()) < 50);
    await page.selectOption("#detail", { label: "role changes and faults" });
    assert.ok((await shown()) < all / 2);
    assert.ok(await isInView(page.locator(".event.violation").first()));
    await page.locator("#story button").first().click();
    assert.match(await page.innerText(".event.chosen"), /fault 1: /);
  }));

test("a linearizability failure shows the operation that cannot be placed", () =>
  withPage(whole, async (page) => {
    const box = await page.locator(".interval.unplaceable").boundingBox();
    assert.ok(box.x + box.width > 0 && box.x + box.width <= page.viewportSize().width);
    assert.ok((await page.locator(".interval").count()) > 1);
  }));

test("a run that passes says so", () =>
  withPage(pageOf("passing", 1), async (page) => {
    assert.equal(await page.innerText("#failures"), "No property was violated.");
  }));

test("hostile text in a trace stays text", () => {
  const corrupt = (_, opening, json) => {
    const trace = JSON.parse(json);
    trace.title = trace.violations[0].detail = trace.history.subject = `${HOSTILE}\u001b`;
    for (const event of trace.events) event.splice(3, 2, HOSTILE, event[4] && HOSTILE);
    for (const operation of trace.history.operations) operation.call = HOSTILE;
    return opening + JSON.stringify(trace).replaceAll("<", "\\u003c");
  };
  const file = join(scratch, "hostile.html");
  writeFileSync(file, readFileSync(whole, "utf8").replace(/(application\/json">)([^<]*)/, corrupt));
  return withPage(file, async (page) => {
    assert.equal(await page.innerText("h1"), `${HOSTILE}\\u{1b}`);
    assert.ok((await page.innerText("#rows")).includes(HOSTILE));
    assert.equal(await page.locator("img").count(), 0);
  });
});
