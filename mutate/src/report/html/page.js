// The address holds the whole view, so that it can be sent, and so that Back and Forward work.
"use strict";

const byId = (id) => document.getElementById(id);
const filters = ["text", "verdict", "tag", "property"].map(byId);
const mutants = [...document.querySelectorAll(".mutant")];
const view = () => new URLSearchParams(location.hash.slice(1));

/** Changes part of the view. Typing and opening a mutant add no step to the browser's history. */
function change(key, value, isStep) {
  const next = view();
  if (value) next.set(key, value);
  else next.delete(key);
  if (key !== "mutant") next.delete("mutant");
  history[isStep ? "pushState" : "replaceState"](null, "", `#${next}`);
}

/** Finds `words` whatever stands between them, so that "figure 8" finds `figure8`. */
function pattern(words) {
  const parts = words.match(/\p{L}+|\p{N}+/gu) ?? [words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")];
  return new RegExp(parts.join("[^\\p{L}\\p{N}]*"), "iu");
}

function marked(text, found, context) {
  const [start, end] = [found.index, found.index + found[0].length];
  const mark = Object.assign(document.createElement("mark"), { textContent: found[0] });
  return [text.slice(Math.max(0, start - context), start), mark, text.slice(end, end + context)];
}

/** Shows where `words` are in a mutant. Returns 0 if they are its name, 1 if in it, 2 if elsewhere, and null if nowhere. */
function search(mutant, words) {
  const [name, button, note] = [mutant.dataset.name, mutant.querySelector(".name"), mutant.querySelector(".match")];
  const inName = words && pattern(words).exec(name);
  button.replaceChildren(...(inName ? marked(name, inName, Infinity) : [name]));
  note.replaceChildren();
  if (!words || inName) return !words || inName[0] === name ? 0 : 1;
  for (const fact of mutant.querySelectorAll("dd:not(:last-child)")) {
    const text = (fact.querySelector("pre") ?? fact).textContent.replace(/\s+/g, " ");
    const found = pattern(words).exec(text);
    if (!found) continue;
    note.append(`${fact.previousElementSibling.textContent}: `, ...marked(text, found, 40));
    return 2;
  }
  return null;
}

/** For each column, what orders it. A first click puts the worst, or the first by alphabet, on top. */
const sortKeys = {
  name: (mutant) => mutant.dataset.name,
  verdict: (mutant) => -mutant.dataset.rank,
  catcher: (mutant) => mutant.querySelector(".catcher").textContent,
  difficulty: (mutant) => -mutant.dataset.difficulty,
  crashes: (mutant) => -mutant.dataset.crashes,
  area: (mutant) => mutant.querySelector(".area").textContent,
};

function sorted(shown, sort) {
  const [column, sign] = [sort.replace(/^-/, ""), sort.startsWith("-") ? -1 : 1];
  for (const button of document.querySelectorAll("[data-sort]")) {
    const isAscending = ["name", "catcher", "area"].includes(column) === sign > 0;
    button.parentElement.ariaSort = button.dataset.sort !== column ? null : isAscending ? "ascending" : "descending";
  }
  const key = Object.hasOwn(sortKeys, column) ? sortKeys[column] : (mutant) => shown.get(mutant);
  const compare = (one, other) => (typeof one === "string" ? one.localeCompare(other) : one - other);
  return [...shown.keys()].sort((one, other) => sign * compare(key(one), key(other)));
}

function open(mutant, isOpen) {
  mutant.querySelector(".name").ariaExpanded = mutant.classList.toggle("open", isOpen);
}

function draw() {
  const wanted = view();
  for (const filter of filters) filter.value = wanted.get(filter.id) ?? "";
  const [words, verdict, tag, property] = filters.map((filter) => wanted.get(filter.id) ?? "");
  const has = (mutant, kind, name) => !name || [...mutant.querySelectorAll(kind)].some((it) => it.dataset.name === name);
  const shown = new Map();
  for (const mutant of mutants) {
    const rank = search(mutant, words.trim());
    const fits = (!verdict || mutant.dataset.verdict === verdict) && has(mutant, ".tag", tag);
    mutant.hidden = rank === null || !fits || !has(mutant, ".property", property);
    if (!mutant.hidden) shown.set(mutant, rank);
  }
  byId("grid").append(...sorted(shown, wanted.get("sort") ?? ""));
  byId("shown").textContent = `${shown.size} of ${mutants.length} shown`;
}

/** Draws the view, and goes to the mutant or the property that it names. */
function arrive() {
  draw();
  const named = mutants.find((mutant) => mutant.dataset.name === view().get("mutant"));
  if (named) {
    open(named, true);
    named.querySelector(".name").focus();
    named.scrollIntoView();
  } else if (view().has("property")) {
    byId("property").focus();
    byId("filters").scrollIntoView();
  }
}

async function copy(button) {
  const command = button.previousElementSibling;
  // Where the clipboard is refused, the selection is there to copy by hand.
  getSelection().selectAllChildren(command);
  button.textContent = await navigator.clipboard?.writeText(command.textContent).then(
    () => "Copied",
    () => null,
  ) ?? "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

byId("filters").addEventListener("submit", (submit) => submit.preventDefault());
byId("filters").addEventListener("input", ({ target }) => {
  change(target.id, target.value, target.id !== "text" || !view().has("text"));
  draw();
});
byId("grid").addEventListener("click", ({ target }) => {
  const [column, mutant] = [target.dataset.sort, target.closest(".line")?.parentElement];
  if (column) {
    change("sort", view().get("sort") === column ? `-${column}` : column, true);
    draw();
  } else if (mutant) {
    open(mutant);
    change("mutant", mutant.classList.contains("open") && mutant.dataset.name, false);
  } else if (target.matches(".copy")) {
    copy(target);
  }
});
byId("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
// A link to what the address already names changes nothing, and must still lead there.
addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && arrive());
addEventListener("hashchange", arrive);
addEventListener("pageshow", arrive);
