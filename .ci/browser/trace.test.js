import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { HOSTILE, WIDTHS, assertUsable, goBack, isInSight, scratch, seedThatBreaks, sim, withPage } from "./support.js";

function pageOf(name, seed, ...flags) {
  const file = join(scratch, `${name}.html`);
  sim(["replay", "--seed", String(seed), "--html", file, ...flags]);
  return file;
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
// Its times have seven digits, and every tenth event is a fault with four.
const long = edited("long", (trace) => {
  const late = (at) => at + 5e9;
  trace.events.forEach((event, i) => event.splice(0, 2, late(event[0]), i % 10 === 0 ? "fault" : event[1]));
  for (const violation of trace.violations) violation.at = late(violation.at);
  const faults = trace.events.map((_, i) => 1000 + i);
  Object.assign(trace, { start: late(trace.start), end: late(trace.end), faults, spans: [], history: null });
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
    assert.ok(await isInSight(page.locator(".event.violation").first()));
    assert.match(await page.innerText("header"), /replay --seed \d+[^]*The claim: A node gives a rival no vote/);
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
    assert.ok(await isInSight(page.locator(".event.violation").first()));
    const all = await shown();
    assert.ok(all > 100 && (await page.locator(".event").count()) < 50);
    await page.selectOption("#detail", { label: "role changes and faults" });
    assert.ok((await shown()) < all / 2);
    assert.ok(await isInSight(page.locator(".event.violation").first()));
    await page.locator("#story a").first().click();
    await page.locator(".event.chosen", { hasText: "fault 1: " }).waitFor();
  }));

for (const options of [...WIDTHS, { viewport: { width: 844, height: 390 } }]) {
  const at = `at ${options.viewport.width} px`;
  const isChoiceInSight = (page) => isInSight(page.locator(".event.chosen"));

  test(`${at} a link leads to its event, even if that is already chosen`, () =>
    withPage(
      whole,
      async (page) => {
        for (let round = 0; round < 2; round++) {
          await page.getByRole("link", { name: /^violation of/ }).click();
          assert.equal(await chosen(page), "failure-1");
          assert.ok(await isChoiceInSight(page));
          await page.locator("#scroller").evaluate((scroller) => scroller.scrollTo(0, 0));
        }
        await page.locator("#story a").first().click();
        assert.ok(await isChoiceInSight(page));
        await page.goto("about:blank").then(() => page.goBack());
        assert.ok(await isChoiceInSight(page));
      },
      options,
    ));

  test(`${at} the keys keep the choice in sight`, () =>
    withPage(
      whole,
      async (page) => {
        for (const key of [...Array(18).fill("ArrowUp"), "p", ...Array(18).fill("ArrowDown"), "n"]) {
          await page.keyboard.press(key);
          assert.ok(await isChoiceInSight(page), key);
        }
      },
      options,
    ));

  test(`${at} a history that cannot be linearized leads from the red call to its answer`, () =>
    withPage(
      whole,
      async (page) => {
        assert.match(await page.innerText("#subject"), /^Operations on .* No order of them explains the red one/);
        assert.ok((await page.locator(".interval").count()) > 1);
        const red = page.locator(".interval.unplaceable");
        const box = await red.boundingBox();
        assert.ok(box.x + box.width > 0 && box.x + box.width <= options.viewport.width);
        const client = await page.locator(".client", { has: red }).locator("b").innerText();
        await red.click();
        assert.ok((await page.innerText(".event.chosen")).includes(`★ ${client} gets the answer that no order explains`));
        assert.ok(await isChoiceInSight(page));
      },
      options,
    ));

  test(`${at} no labels of a long run's overview overprint`, () =>
    withPage(
      long,
      async (page) => {
        const frame = await page.locator("#overview").boundingBox();
        const boxes = (all) => all.map((it) => it.getBoundingClientRect().toJSON()).sort((a, b) => a.x - b.x);
        for (const selector of ["#overview text.fault", "#overview text:text-matches('ms$')"]) {
          const labels = await page.locator(selector).evaluateAll(boxes);
          assert.ok(labels.length > 1, selector);
          assert.ok(labels.every((label, i) => label.right <= (labels[i + 1]?.left ?? frame.x + frame.width)), selector);
        }
        assert.equal(await page.locator("#story li").first().getAttribute("value"), "1000");
      },
      options,
    ));
}

test("calls of one client that overlap do not cover each other, and the red one is in sight among many", () => {
  const file = edited("overlapping", ({ history, end }) => {
    const unanswered = { ...history.operations[0], kind: "unknown", outcome: "unknown", to: end };
    history.operations.unshift(...Array(12).fill(unanswered));
  });
  return withPage(file, async (page) => {
    const boxes = await page.locator(".interval").evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
    const covers = (one, other) => one !== other && one.y === other.y && one.left < other.right && other.left < one.right;
    assert.ok(!boxes.some((one) => boxes.some((other) => covers(one, other))));
    assert.ok(await isInSight(page.locator(".interval.unplaceable")));
  });
});

test("the text filter matches what a row says, with its signs as they are typed", () =>
  withPage(shrunk, async (page) => {
    await page.getByRole("link", { name: /votes for/ }).click();
    const [id, row] = [await chosen(page), await page.innerText(".event.chosen span")];
    for (const text of [row, row.replace("★", "*").replace("→", "->").replace("⇒", "=>"), "VOTES  for"]) {
      await page.fill("#text", text);
      assert.equal(await chosen(page), id, text);
    }
    for (const text of ["n0 -> n1", "n0->n1", "n0 → n1"]) {
      await page.fill("#text", text);
      await page.locator("#scroller").evaluate((scroller) => scroller.scrollTo(0, 0));
      await page.locator(".event.message").first().waitFor();
      const messages = await page.locator(".event.message").allInnerTexts();
      assert.deepEqual(messages.filter((message) => !message.includes("n0 → n1")), []);
    }
  }));

test("links, Back and reload keep the filters, even those that hide the chosen event", () =>
  withPage(whole, async (page) => {
    const values = () => Promise.all(["#detail", "#lane", "#text"].map((filter) => page.inputValue(filter)));
    await page.keyboard.press("ArrowUp");
    await page.selectOption("#lane", "1");
    await page.locator("#text").pressSequentially("no such");
    await page.reload();
    assert.deepEqual(await values(), ["", "1", "no such"]);
    assert.ok(await page.isVisible("#hidden"));

    await page.locator("#story a").first().click();
    assert.deepEqual(await values(), ["", "1", "no such"]);
    await page.click(".interval.unplaceable");
    assert.deepEqual(await values(), ["", "", ""]);
    for (const text of ["no such", "no such", ""]) {
      await goBack(page);
      assert.deepEqual(await values(), ["", "1", text]);
    }
    await goBack(page);
    assert.deepEqual(await values(), ["", "", ""]);
  }));

test("an address that names what the page lacks says so", () =>
  withPage(
    whole,
    async (page) => {
      assert.equal(await page.innerText("#missing"), "This page has no lane “99”. This page has no event “<b>”.");
      assert.ok(await isInSight(page.locator("#missing")));
      await page.keyboard.press("ArrowUp");
      assert.equal(await page.innerText("#missing"), "");
    },
    { ...WIDTHS[1], hash: "#event=<b>&lane=99" },
  ));

test("a role has a colour of its own, and the same on every page", async () => {
  const roles = ["leader", "follower", "candidate", "pre-candidate", "learner", "witness", "joining", "down"];
  const pages = [];
  for (const order of [roles, roles.toReversed()]) {
    const file = edited("roles", (trace) => {
      trace.events.filter((event) => event[4]).forEach((event, i) => (event[4] = order[i % order.length]));
    });
    const colours = (tags) => tags.map((tag) => [tag.textContent, getComputedStyle(tag).backgroundColor]);
    await withPage(file, async (page) => pages.push(new Map(await page.locator("#legend .role").evaluateAll(colours))));
  }
  assert.deepEqual(pages[0], pages[1]);
  assert.equal(new Set(pages[0].values()).size, roles.length);
});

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
