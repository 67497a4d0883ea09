import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { schema } from "mutation-testing-report-schema";
import { HOSTILE, WIDTHS, assertUsable, goBack, isInSight, scratch, withPage } from "./support.js";

const project = join(scratch, "project");

function mutate(expectedCode, ...args) {
  const env = { ...process.env, MUTATE_CACHE_DIR: join(scratch, "cache") };
  const ran = spawnSync(process.env.MUTATE, args, { cwd: project, env, encoding: "utf8" });
  assert.equal(ran.status, expectedCode, ran.stdout + ran.stderr);
}

const declare = (keys) =>
  `[[mutant]]\n${Object.entries(keys)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
    .join("")}`;

// One mutant of each verdict, with hostile text in a name, a reason, a tag, the code and the harness's output.
const files = {
  "lib.rs": "pub fn vote() -> bool {\n    term <= self.term\n}\nimpl Log<u8> { fn sync() {} }\n",
  "harness.sh": `grep -q crash lib.rs && exit 9\ngrep -q 'lie(8)' lib.rs && [ $1 = 1 ] && exit 7\ngrep -q lie lib.rs || exit 0\necho "one-leader violated $(cat noise)"\ngrep -q 'lie(8)' lib.rs && echo "agreement violated"\nexit 1\n`,
  noise: HOSTILE,
  "mutants.toml": [
    `sources = ["lib.rs"]\nbudget = 3\n[harness]\nrun = "sh harness.sh {seed}"\ntrace = "${process.env.SIM} replay --seed {seed} --duration 1 --html {file}"\nviolation = '(?<property>[a-z-]+) violated.*'\n`,
    declare({ name: HOSTILE, why: HOSTILE, tags: [HOSTILE], in: "vote", replace: `lie(r#"${HOSTILE}"#)` }),
    declare({ name: "wild", why: "It dies.", tags: ["election"], in: "vote", replace: "crash(term == self.term)" }),
    declare({ name: "quiet", why: "Nobody notices, unlike in Figure 8.", tags: ["election"], in: "vote", replace: "term < self.term" }),
    declare({ name: "figure8", why: "It commits too early.", in: "vote", replace: "lie(8)" }),
    declare({ name: "moved", why: "Its code is gone.", in: "vote", find: "gone()", replace: "true" }),
  ].join("\n"),
};
mkdirSync(project);
for (const [name, text] of Object.entries(files)) writeFileSync(join(project, name), text);
mutate(1, "run");

const exported = new Set();
function report(format) {
  const file = join(scratch, `report.${format}`);
  if (!exported.has(format)) mutate(0, "report", "--format", format, "--out", file, ...(format === "html" ? ["--explain"] : []));
  exported.add(format);
  return file;
}

const shown = (page) => page.locator(".mutant:visible .name").allTextContents();
const openStory = (page) => page.locator(".story:visible");

for (const options of WIDTHS) {
  test(`at ${options.viewport.width} px the first screen says what needs attention, and nothing is cut off`, () =>
    withPage(
      report("html"),
      async (page) => {
        const box = await page.locator("#attention").boundingBox();
        assert.ok(box.y + box.height <= options.viewport.height);
        const attention = await page.innerText("#attention");
        for (const part of ["moved is invalid", "quiet survived", "wild only crashed", "figure8 is rare"]) {
          assert.ok(attention.includes(part), `no ${part} in ${attention}`);
        }
        for (const name of await page.locator(".name").all()) await name.click();
        await assertUsable(page);
      },
      options,
    ));
}

test("the address holds the filters, and Back applies the earlier ones", () =>
  withPage(report("html"), async (page) => {
    await page.selectOption("#tag", "election");
    await page.selectOption("#verdict", "survived");
    assert.deepEqual(await shown(page), ["quiet"]);
    await page.reload();
    assert.deepEqual(await shown(page), ["quiet"]);
    await page.goBack();
    await page.locator("#shown", { hasText: "2 of 5" }).waitFor();
    assert.deepEqual([await shown(page), await page.inputValue("#verdict")], [["wild", "quiet"], ""]);
    await page.locator("#properties").getByRole("link", { name: "2 mutants" }).click();
    await page.locator("#property:focus").waitFor();
    assert.deepEqual(await shown(page), [HOSTILE, "figure8"]);
  }));

test("a search ranks names first and shows what matched, and a column sorts", () =>
  withPage(report("html"), async (page) => {
    await page.fill("#text", "figure 8");
    assert.deepEqual(await shown(page), ["figure8", "quiet"]);
    assert.deepEqual(await page.locator("mark:visible").allTextContents(), ["figure8", "Figure 8"]);
    await page.fill("#text", "");
    await page.getByRole("button", { name: "verdict" }).click();
    assert.deepEqual((await shown(page)).slice(0, 3), ["moved", "quiet", "wild"]);
    assert.match(await page.innerText("#hardest"), /figure8 \(2\.0\)/);
  }));

test("a link opens a mutant with its crashes and its explanation, and Tab reaches its commands", () =>
  withPage(
    report("html"),
    async (page) => {
      const story = await openStory(page).innerText();
      for (const part of ["1 of its runs crashed, first on seed 1", "figure8: killed on seed 2", "Repeat it: "]) {
        assert.ok(story.includes(part), `no ${part} in ${story}`);
      }
      for (let tabs = 0; tabs < 5; tabs++) await page.keyboard.press("Tab");
      await page.keyboard.press("Enter");
      await page.getByText("Copied").waitFor();
      assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "mutate replay figure8 --seed 2");
    },
    { hash: "#mutant=figure8", permissions: ["clipboard-read", "clipboard-write"] },
  ));

test("a search keeps operators apart, and finds only what the project wrote", () =>
  withPage(report("html"), async (page) => {
    const found = {
      "term < self": ["quiet"],
      "term<self.term": ["quiet"],
      "term == self": ["wild"],
      "term <": ["quiet"],
      "==": ["wild"],
      "= self": [],
      "{ term < self.term }": ["quiet"],
      "- term": [],
      "lie(8": ["figure8"],
      election: ["wild", "quiet"],
      agreement: ["figure8"],
      "lib.rs": [HOSTILE, "wild", "quiet", "figure8", "moved"],
      "mutate replay": [],
      Copy: [],
      odds: [],
      killed: [],
    };
    for (const [text, names] of Object.entries(found)) {
      await page.fill("#text", text);
      assert.deepEqual(await shown(page), names, text);
    }
  }));

test("the properties sort, and the address keeps their order apart from that of the mutants", () =>
  withPage(report("html"), async (page) => {
    const order = () => page.locator("#properties tbody code").allTextContents();
    await page.getByRole("button", { name: "falsified by" }).click();
    assert.deepEqual(await order(), ["agreement", "one-leader"]);
    await page.getByRole("button", { name: "falsified by" }).click();
    await page.getByRole("button", { name: "verdict" }).click();
    await page.reload();
    assert.deepEqual([await order(), (await shown(page))[0]], [["one-leader", "agreement"], "moved"]);
    assert.equal(await page.innerText('#properties [aria-sort="descending"]'), "falsified by");
    await page.locator("#properties").getByRole("button", { name: "property" }).click();
    assert.deepEqual(await order(), ["agreement", "one-leader"]);
  }));

for (const { viewport } of WIDTHS) {
  // The window is low, so that this small report has parts that are out of sight.
  const [at, options] = [`at ${viewport.width} px`, { viewport: { ...viewport, height: 240 } }];
  const focused = (page) => page.locator(":focus");

  test(`${at} links lead to the properties, and Back returns the focus to the link`, () =>
    withPage(
      report("html"),
      async (page) => {
        await page.selectOption("#verdict", "killed");
        await page.getByRole("link", { name: "Properties" }).click();
        assert.ok(await isInSight(page.locator("#properties")));
        assert.equal(await page.inputValue("#verdict"), "killed");
        await page.getByRole("link", { name: "1 mutant", exact: true }).click();
        assert.deepEqual([await shown(page), await isInSight(page.locator("#property:focus"))], [["figure8"], true]);
        await goBack(page);
        assert.deepEqual([await focused(page).innerText(), await isInSight(focused(page))], ["1 mutant", true]);

        await page.getByRole("button", { name: "figure8", exact: true }).click();
        await openStory(page).getByRole("link", { name: "agreement" }).click();
        assert.deepEqual([await focused(page).getAttribute("data-name"), await isInSight(focused(page))], ["agreement", true]);
      },
      options,
    ));

  test(`${at} Back leaves the focus on no filter that is out of sight`, () =>
    withPage(
      report("html"),
      async (page) => {
        await page.selectOption("#verdict", "killed");
        await page.focus("#verdict");
        await goBack(page);
        assert.deepEqual([await isInSight(page.locator("#verdict")), await focused(page).count()], [false, 0]);
      },
      options,
    ));

  test(`${at} an address that names what the report lacks says so`, () =>
    withPage(
      report("html"),
      async (page) => {
        await page.evaluate(() => (location.hash = "mutant=<b>&tag=gone"));
        await page.getByText("This report has no mutant “<b>”. This report has no tag “gone”.").waitFor();
        assert.ok(await isInSight(page.locator("#missing")));
        await page.selectOption("#tag", "election");
        assert.equal(await page.innerText("#missing"), "");
      },
      { ...options, hash: "#mutant=figure8" },
    ));
}

test("what needs attention is never hidden without a count", () => {
  const many = join(scratch, "many");
  const survivors = [...Array(20).keys()].map((n) => declare({ name: `m${n}`, why: "Unseen.", in: "vote", replace: `f(${n})` }));
  writeFileSync(join(project, "many.toml"), `sources = ["lib.rs"]\n[harness]\nrun = "true"\n${survivors.join("")}`);
  mutate(1, "--config", "many.toml", "run", "--out", many);
  mutate(0, "--config", "many.toml", "report", "--format", "html", "--results", many, "--out", `${many}.html`);
  return withPage(`${many}.html`, async (page) => {
    const [all, items] = [parseInt(await page.innerText("#attention h2")), page.locator("#attention li:visible")];
    assert.equal(await page.innerText("#attention summary"), `${all - (await items.count())} more`);
    assert.ok(await isInSight(page.locator("#attention summary")));
    await page.click("#attention summary");
    assert.equal(await items.count(), all);
    assert.ok(await page.locator("#attention ul").evaluateAll((lists) => lists.every((it) => it.scrollHeight <= it.clientHeight)));
  });
});

for (const name of ["figure8", HOSTILE]) {
  test(`a link leads from ${name} to the page of its trace, and Back to the mutant`, () =>
    withPage(report("html"), async (page) => {
      await page.getByRole("button", { name, exact: true }).click();
      await page.getByRole("link", { name: "The trace of its failure" }).click();
      await page.locator(".event.chosen").waitFor();
      assert.ok((await page.innerText("h1")).startsWith(`Mutant ${name}: seed `));
      await page.goBack();
      assert.equal(await page.innerText(".open .name:focus"), name);
    }));
}

test("hostile text in a mutant's story stays text", () =>
  withPage(report("html"), async (page) => {
    await page.getByRole("button", { name: HOSTILE, exact: true }).click();
    const text = await openStory(page).innerText();
    for (const part of [`one-leader violated ${HOSTILE}`, `lie(r#"${HOSTILE}"#)`, "mutate replay "]) {
      assert.ok(text.includes(part), `no ${part} in ${text}`);
    }
    assert.equal(await page.locator("img").count(), 0);
  }));

test("the report names the functions without a mutant", () =>
  withPage(report("html"), async (page) => {
    assert.deepEqual(await page.locator("#functions code").allTextContents(), ["lib.rs", "Log<u8>::sync"]);
  }));

test("the report follows a dark system, and its button turns it light", () =>
  withPage(
    report("html"),
    async (page) => {
      const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.equal(await paper(), "rgb(13, 17, 23)");
      await page.click("#theme");
      assert.equal(await paper(), "rgb(255, 255, 255)");
    },
    { colorScheme: "dark" },
  ));

test("a strict XML parser reads the JUnit export and the chart", () =>
  withPage(report("html"), async (page) => {
    const attributes = (file, selector, name) =>
      page.evaluate(
        ([xml, selector, name]) => {
          const found = new DOMParser().parseFromString(xml, "text/xml").querySelectorAll(`parsererror, ${selector}`);
          return [...found].map((element) => element.getAttribute(name));
        },
        [readFileSync(file, "utf8"), selector, name],
      );
    assert.deepEqual(await attributes(report("junit"), "testcase", "name"), [HOSTILE, "wild", "quiet", "figure8", "moved"]);
    assert.deepEqual(await attributes(join(project, "reports/matrix.svg"), "svg", "role"), ["img"]);
  }));

test("the Stryker export fits its published schema", () => {
  const validate = addFormats(new Ajv({ strict: false })).compile(schema);
  const stryker = JSON.parse(readFileSync(report("stryker"), "utf8"));
  assert.ok(validate(stryker), JSON.stringify(validate.errors));
  stryker.files["lib.rs"].mutants[0].status = "Crashed";
  assert.equal(validate(stryker), false);
});
