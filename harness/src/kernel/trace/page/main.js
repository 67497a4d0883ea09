// Wires the panels to the filters, the pointer, the keys and the address.

const sequence = new Sequence();
const overview = new Overview((event) => go(neighbour(event.index - 1, 1) ?? sequence.rows.at(-1) ?? event));
const view = () => new URLSearchParams(location.hash.slice(1));

function redraw() {
  overview.showWindow(sequence.draw());
}

/** Writes the whole view to the address. Back undoes a step, which is a link that was followed or a filter that was set. */
function remember({ isStep }) {
  const parts = [["event", sequence.chosen?.id], ...filters.map((filter) => [filter.id, filter.value])];
  const hash = `#${new URLSearchParams(parts.filter(([, value]) => value))}`;
  if (hash !== location.hash) history[isStep ? "pushState" : "replaceState"](null, "", hash);
  byId("missing").textContent = "";
}

function choose(event) {
  sequence.chosen = event;
  drawStates(event);
  byId("hidden").hidden = sequence.shows(event);
  redraw();
}

/** What led up to a failure is above it, and what comes of anything else is below. */
const bestPlace = (event) => (event.kind === "violation" ? 0.85 : 0.3);

/** Chooses an event and brings it into sight. */
function go(event, { isStep = false } = {}) {
  if (!sequence.isInView(event)) sequence.scrollTo(event, bestPlace(event));
  sequence.reveal();
  choose(event);
  remember({ isStep });
}

/** Goes to an event that a link names. The filters stay, unless they hide it. */
function follow(event) {
  if (!sequence.shows(event)) {
    byId("filters").reset();
    applyFilters();
  }
  go(event, { isStep: true });
  sequence.scroller.focus({ preventScroll: true });
}

function applyFilters() {
  sequence.setRows(filtered());
  byId("shown").textContent = `${sequence.rows.length} of ${events.length} events`;
  if (!sequence.chosen) return;
  sequence.scrollTo(sequence.chosen, bestPlace(sequence.chosen));
  choose(sequence.chosen);
}

/** Shows the view that the address holds. Without an event, that is the first failure. */
function arrive() {
  const id = view().get("event");
  const [named, missing] = [eventsById.get(id), setFilters(view())];
  if (id && !named) missing.push(`This page has no event “${visible(id)}”.`);
  byId("missing").textContent = missing.join(" ");
  sequence.chosen = named ?? failures[0] ?? events[0];
  applyFilters();
  sequence.scroller.focus({ preventScroll: true });
  if (missing.length > 0) byId("missing").scrollIntoView({ block: "nearest" });
  else if (named) sequence.reveal();
}

/** The nearest shown event that `fits`, in this direction from `index`. */
function neighbour(index, direction, fits = Boolean) {
  const isFurther = (event) => (event.index - index) * direction > 0 && fits(event);
  return direction > 0 ? sequence.rows.find(isFurther) : sequence.rows.findLast(isFurther);
}

byId("lane").append(...trace.lanes.map((name, lane) => html("option", { value: lane }, name)));
byId("detail").querySelector('[value="causes"]').disabled = failures.length === 0;
drawFailures();
drawLegend();
drawStory();
if (trace.history) drawHistory(trace.history);
overview.draw();
arrive();

let isTyping = false;
addEventListener("pointerdown", () => (isTyping = false));
byId("filters").addEventListener("submit", (submit) => submit.preventDefault());
byId("filters").addEventListener("input", ({ target }) => {
  applyFilters();
  remember({ isStep: target.id !== "text" || !view().has("text") });
  // A list that keeps the focus would take the arrow keys. Whoever works it by keyboard needs it to.
  if (target.matches("select") && !isTyping) sequence.scroller.focus({ preventScroll: true });
});
sequence.scroller.addEventListener("scroll", redraw);
new ResizeObserver(() => {
  overview.draw();
  sequence.resize();
  redraw();
}).observe(sequence.scroller);
byId("rows").addEventListener("click", ({ target }) => {
  const row = target.closest(".event");
  if (!row) return;
  choose(eventsById.get(row.dataset.id));
  remember({ isStep: false });
});
// Left to the browser, a link would drop the filters, or do nothing if the address already names its event.
addEventListener("click", (click) => {
  const link = click.target.closest("[data-event]");
  if (!link || click.ctrlKey || click.metaKey || click.shiftKey) return;
  click.preventDefault();
  follow(eventsById.get(link.dataset.event));
});
addEventListener("hashchange", arrive);
addEventListener("keydown", (press) => {
  isTyping = true;
  const isLandmark = (event) => ["violation", "fault"].includes(event.kind) || event.startsReign;
  const moves = { ArrowUp: [-1], ArrowDown: [1], p: [-1, isLandmark], n: [1, isLandmark] };
  const takers = press.key.startsWith("Arrow") ? "select, aside, #failures" : "select, input";
  const isTaken = press.target.matches(takers) || press.ctrlKey || press.metaKey || press.altKey;
  if (!moves[press.key] || !sequence.chosen || isTaken) return;
  press.preventDefault();
  go(neighbour(sequence.chosen.index, ...moves[press.key]) ?? sequence.chosen);
});
byId("copy").addEventListener("click", () => {
  // Where the clipboard is refused, the selection is there to copy by hand.
  getSelection().selectAllChildren(byId("command"));
  navigator.clipboard?.writeText(byId("command").textContent).catch(() => {});
});
