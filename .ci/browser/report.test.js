import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { schema } from "mutation-testing-report-schema";
import { HOSTILE, scratch, withPage } from "./support.js";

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
  "lib.rs": "pub fn vote() -> bool {\n    is_up_to_date()\n}\nimpl Log<u8> { fn sync() {} }\n",
  "harness.sh": `grep -q crash lib.rs && exit 9\ngrep -q lie lib.rs || exit 0\necho "one-leader violated $(cat noise)"\nexit 1\n`,
  noise: HOSTILE,
  "mutants.toml": [
    `sources = ["lib.rs"]\nbudget = 3\n[harness]\nrun = "sh harness.sh {seed}"\nviolation = '(?<property>[a-z-]+) violated.*'\n`,
    declare({ name: HOSTILE, why: HOSTILE, tags: [HOSTILE], in: "vote", replace: `lie(r#"${HOSTILE}"#)` }),
    declare({ name: "wild", why: "It dies.", tags: ["election"], in: "vote", replace: "crash()" }),
    declare({ name: "quiet", why: "Nobody notices.", tags: ["election"], in: "vote", replace: "true" }),
    declare({ name: "moved", why: "Its code is gone.", in: "vote", find: "gone()", replace: "true" }),
  ].join("\n"),
};
mkdirSync(project);
for (const [name, text] of Object.entries(files)) writeFileSync(join(project, name), text);
mutate(1, "run");

function report(format) {
  const file = join(scratch, `report.${format}`);
  mutate(0, "report", "--format", format, "--out", file);
  return file;
}

const shown = (page) => page.locator(".mutant:visible button").allTextContents();

test("the report filters by verdict, tag and text", () =>
  withPage(report("html"), async (page) => {
    assert.equal((await shown(page)).length, 4);
    await page.selectOption("#tag", { label: "election" });
    assert.deepEqual(await shown(page), ["wild", "quiet"]);
    await page.selectOption("#verdict", "survived");
    assert.deepEqual(await shown(page), ["quiet"]);
    await page.fill("#text", "it dies");
    assert.deepEqual(await shown(page), []);
    await page.getByRole("link", { name: "quiet" }).click();
    assert.match(await page.locator(".story:visible").innerText(), /Nobody notices/);
  }));

test("a click shows a mutant's story, and hostile text in it stays text", () =>
  withPage(report("html"), async (page) => {
    const story = page.locator(".story").first();
    assert.equal(await story.isVisible(), false);
    await page.getByRole("button", { name: HOSTILE }).click();
    const text = await story.innerText();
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
    assert.deepEqual(await attributes(report("junit"), "testcase", "name"), [HOSTILE, "wild", "quiet", "moved"]);
    assert.deepEqual(await attributes(join(project, "reports/matrix.svg"), "svg", "role"), ["img"]);
  }));

test("the Stryker export fits its published schema", () => {
  const validate = addFormats(new Ajv({ strict: false })).compile(schema);
  const exported = JSON.parse(readFileSync(report("stryker"), "utf8"));
  assert.ok(validate(exported), JSON.stringify(validate.errors));
  exported.files["lib.rs"].mutants[0].status = "Crashed";
  assert.equal(validate(exported), false);
});
