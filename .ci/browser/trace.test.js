import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { HOSTILE, WIDTHS, assertUsable, scratch, withPage } from "./support.js";

const sim = (args, input) => spawnSync(process.env.SIM, args, { cwd: scratch, input, encoding: "utf8" });

/** A disk that lies about fsync breaks even a correct store, so no mutant has to be built. */
function seedThatBreaks(property, { isFirst = false } = {}) {
  for (let seed = 1; seed <= 2000; seed++) {
    const result = JSON.parse(sim(["worker", "--lying-fsync"], `{"seed":${seed}}\n`).stdout.trim().split("\n").at(-1));
    const violations = result.violations?.slice(0, isFirst ? 1 : undefined);
    if (violations?.some((violation) => violation.property === property)) return seed;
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

// Shrinking keeps a run's first violation.
const shrunk = pageOf("shrunk", seedThatBreaks("vote-durability", { isFirst: true }), "--lying-fsync", "--shrink");
const passing = pageOf("passing", 1, "--duration", "1");

/** The page of the whole run, with other data. */
function edited(name, edit) {
  const change = (_, opening, json) => {
    const trace = JSON.parse(json);
    edit(trace);
    return opening + JSON.stringify(trace).replaceAll("<", "\\u003c");
  };
  const file = join(scratch, `${name}.html`);
  writeFileSync(file, readFileSync(whole, "utf8").replace(/(application\/json">)([^<]*)/, change));
  return file;
}

const panicked = edited("panicked", (trace) => {
  Object.assign(trace, { violations: [], history: null, crash: { at: trace.end, detail: "n1 panicked" } });
});
const chosen = (page) => page.locator(".event.chosen").getAttribute("data-id");

for (const options of WIDTHS) {
  test(`at ${options.viewport.width} px a trace fits, with several violations, a panic or neither`, async () => {
    for (const file of [whole, panicked, passing]) {
      const fits = async (page) => {
        await assertUsable(page);
        const heads = await page.locator("#heads div").evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
        assert.ok(heads.every((head, lane) => head.right <= (heads[lane + 1]?.left ?? options.viewport.width) + 0.5));
        if (options.viewport.width < 720) assert.equal((await page.locator("#scroller").boundingBox()).width, options.viewport.width);
      };
      await withPage(file, fits, options);
    }
  });
}

test("a shrunk run opens on its violation, states its claim, and leads to the step that it rests on", () =>
  withPage(shrunk, async (page) => {
    assert.ok(await isInView(page.locator(".event.violation").first()));
    assert.match(await page.innerText("header"), /replay --seed \d+[^]*The claim: A node stands by a vote/);
    await page.getByRole("link", { name: /votes for/ }).click();
    await page.locator(".event.chosen.ground").waitFor();
    assert.notEqual(await page.locator("#lanes .arrow").count(), 0);
    assert.notEqual(await page.locator(".event mark").count(), 0);
    const [id, all] = [await chosen(page), parseInt(await page.innerText("#shown"))];
    await page.selectOption("#detail", { label: "what led to the failure" });
    assert.ok(parseInt(await page.innerText("#shown")) < all);
    await page.reload();
    assert.deepEqual([await chosen(page), await page.inputValue("#detail")], [id, "causes"]);
  }));

test("the keys work on load and under a filter, and text can be selected", () =>
  withPage(whole, async (page) => {
    await page.keyboard.press("ArrowUp");
    assert.match(await chosen(page), /^\d+$/);
    await page.keyboard.press("p");
    const landmark = await chosen(page);
    await page.keyboard.press("ArrowUp");
    await page.fill("#text", "no such event");
    await page.keyboard.press("ArrowDown");
    assert.match(await page.locator(".event.chosen").getAttribute("class"), /fault|stage|violation/);
    await page.goto(`${page.url().split("#")[0]}#event=${landmark}&text=`);
    await page.locator(`.event.chosen[data-id="${landmark}"]`).waitFor();
    await page.locator(".event.chosen span").click({ clickCount: 3 });
    assert.notEqual(await page.evaluate(() => getSelection().toString().trim()), "");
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
    await page.locator("#story a").first().click();
    await page.locator(".event.chosen", { hasText: "fault 1: " }).waitFor();
  }));

test("a linearizability failure shows the operation that cannot be placed", () =>
  withPage(whole, async (page) => {
    const box = await page.locator(".interval.unplaceable").boundingBox();
    assert.ok(box.x + box.width > 0 && box.x + box.width <= page.viewportSize().width);
    assert.ok((await page.locator(".interval").count()) > 1);
  }));

test("a run that passes says so", () =>
  withPage(passing, async (page) => {
    assert.equal(await page.innerText("#failures"), "No property was violated.");
  }));

test("hostile text in a trace stays text", () => {
  const file = edited("hostile", (trace) => {
    trace.violations[0].detail = trace.history.subject = `${HOSTILE}\u001b`;
    for (const event of trace.events) event.splice(3, 2, HOSTILE, event[4] && HOSTILE);
    for (const operation of trace.history.operations) operation.call = HOSTILE;
  });
  return withPage(file, async (page) => {
    assert.ok((await page.innerText("#failures")).includes(`${HOSTILE}\\u{1b}`));
    assert.ok((await page.innerText("#rows")).includes(HOSTILE));
    assert.equal(await page.locator("img").count(), 0);
  });
});
