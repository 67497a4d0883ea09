// The address holds the whole view, so that it can be sent, and so that Back and Forward work.

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const filters = ["text", "verdict", "tag", "property"].map(byId);
const [mutants, properties, links] = [all(".mutant"), all("#properties tbody tr"), all('a[href^="#"]')];
const view = () => new URLSearchParams(location.hash.slice(1));

/** What an address can lead to: for each key, its elements by name. */
const named = (elements, key) => new Map(elements.map((element) => [element.dataset[key], element]));
const places = {
  mutant: named(mutants, "name"),
  claim: named(properties, "name"),
  section: named(all("[data-section]"), "section"),
};

/** The view without the place that it leads to, and with one part changed. */
function viewWith(key, value) {
  const next = view();
  for (const place of Object.keys(places)) next.delete(place);
  if (value) next.set(key, value);
  else next.delete(key);
  return next;
}

/** Typing and opening a mutant add no step to the browser's history. A step that was seen before has a state. */
function remember(next, isStep) {
  history[isStep && `#${next}` !== location.hash ? "pushState" : "replaceState"]({}, "", `#${next}`);
}

/**
 * For each table, its key in the address and what orders each column. A first click puts on top the first by alphabet,
 * or the worst, which for mutants is the highest number.
 */
const sorts = {
  grid: {
    key: "sort",
    columns: {
      name: { by: (mutant) => mutant.dataset.name },
      verdict: { by: (mutant) => Number(mutant.dataset.rank), descends: true },
      catcher: { by: (mutant) => mutant.querySelector(".catcher").textContent },
      difficulty: { by: (mutant) => Number(mutant.dataset.difficulty), descends: true },
      crashes: { by: (mutant) => Number(mutant.dataset.crashes), descends: true },
      area: { by: (mutant) => mutant.querySelector(".area").textContent },
    },
  },
  properties: {
    key: "order",
    columns: { name: { by: (row) => row.dataset.name }, count: { by: (row) => Number(row.dataset.count) } },
  },
};

/** Puts the rows of a table in the order that the view asks for. Otherwise they take the order that they come in. */
function sort(table, rows) {
  const { key, columns } = sorts[table];
  const [, reversed, name] = (view().get(key) ?? "").match(/^(-?)(.*)/);
  const { by = () => 0, descends = false } = Object.hasOwn(columns, name) ? columns[name] : {};
  const sign = descends === Boolean(reversed) ? 1 : -1;
  for (const button of all(`#${table} [data-sort]`)) {
    button.parentElement.ariaSort = button.dataset.sort !== name ? null : sign > 0 ? "ascending" : "descending";
  }
  const compare = (one, other) => (typeof one === "string" ? one.localeCompare(other) : one - other);
  rows[0]?.parentElement.append(...rows.toSorted((one, other) => sign * compare(by(one), by(other))));
}

function open(mutant, isOpen) {
  mutant.querySelector(".name").ariaExpanded = mutant.classList.toggle("open", isOpen);
}

const offers = (filter, value) => !filter.options || [...filter.options].some((option) => option.value === value);

/** A sentence on each thing that the address names and this report lacks. */
function missing() {
  const isMissing = ([key, value]) =>
    Object.hasOwn(places, key) ? !places[key].has(value) : filters.some((it) => it.id === key && !offers(it, value));
  const sentence = ([key, value]) => `This report has no ${key === "claim" ? "property" : key} “${value}”.`;
  return [...view()].filter(isMissing).map(sentence).join(" ");
}

function draw() {
  const wanted = view();
  for (const filter of filters) {
    const value = wanted.get(filter.id) ?? "";
    filter.value = offers(filter, value) ? value : "";
  }
  const [words, verdict, tag, property] = filters.map((filter) => filter.value);
  const sought = words.trim() ? pattern(words.trim()) : null;
  const ranks = new Map(mutants.map((mutant) => [mutant, search(mutant, sought)]));
  const has = (mutant, kind, name) => !name || all(kind, mutant).some((it) => it.dataset.name === name);
  for (const [mutant, rank] of ranks) {
    const fits = (!verdict || mutant.dataset.verdict === verdict) && has(mutant, ".tag", tag);
    const passes = rank !== null && fits && has(mutant, ".property", property);
    mutant.hidden = !passes && mutant.dataset.name !== wanted.get("mutant");
  }
  const shown = mutants.filter((mutant) => !mutant.hidden);
  sort("grid", shown.toSorted((one, other) => ranks.get(one) - ranks.get(other)));
  sort("properties", properties);
  byId("shown").textContent = `${shown.length} of ${mutants.length} shown`;
  byId("missing").textContent = missing();
}

/** The element that the view leads to, if any. */
function place() {
  return Object.entries(places).map(([key, elements]) => elements.get(view().get(key))).find(Boolean);
}

/** Scrolls to what the view names, and gives that the focus. */
function lead() {
  const target = place();
  if (missing()) {
    scrollTo(0, 0);
  } else if (target) {
    if (target.matches(".mutant")) open(target, true);
    (target.querySelector(".name") ?? target).focus({ preventScroll: true });
    target.scrollIntoView();
  } else if (view().has("property")) {
    byId("property").focus({ preventScroll: true });
    byId("filters").scrollIntoView();
  }
}

/** A link to a mutant or to a property's mutants drops the filters, which might hide them. All else in the view stays. */
function follow(link) {
  const [[key, value]] = new URLSearchParams(link.hash.slice(1));
  const next = viewWith(key, value);
  if (key === "mutant" || key === "property") filters.forEach(({ id }) => id !== key && next.delete(id));
  history.replaceState({ left: links.indexOf(link) }, "");
  remember(next, true);
  draw();
  lead();
}

/** After Back or Forward the focus is on the link that was followed, and never where it cannot be seen. */
function settle() {
  const [isNew, link] = [history.state === null, links[history.state?.left]];
  history.replaceState({}, "");
  if (link) link.focus();
  else if (isNew || place() || missing()) lead();
  const { top, bottom } = document.activeElement.getBoundingClientRect();
  if (bottom <= 0 || top >= innerHeight) document.activeElement.blur();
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
  remember(viewWith(target.id, target.value), target.id !== "text" || !view().has("text"));
  draw();
});
addEventListener("click", (click) => {
  const { target } = click;
  const [link, column, mutant] = [target.closest("a"), target.dataset.sort, target.closest(".line")?.parentElement];
  if (links.includes(link) && !click.ctrlKey && !click.metaKey && !click.shiftKey) {
    click.preventDefault();
    follow(link);
  } else if (column) {
    const { key } = sorts[target.closest("table").id];
    remember(viewWith(key, view().get(key) === column ? `-${column}` : column), true);
    draw();
  } else if (mutant) {
    open(mutant);
    remember(viewWith("mutant", mutant.classList.contains("open") && mutant.dataset.name), false);
    byId("missing").textContent = missing();
  } else if (target.matches(".copy")) {
    copy(target);
  }
});
byId("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
// The browser restores the scroll position between these two events, and needs the page at its right height for that.
addEventListener("popstate", draw);
addEventListener("hashchange", settle);
addEventListener("pageshow", () => {
  draw();
  settle();
});
