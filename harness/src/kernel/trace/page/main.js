// Wires the panels to the filters, the pointer, the keys and the address.

const sequence = new Sequence();
const overview = new Overview(go);
const filters = ["detail", "lane", "text"].map(byId);

function redraw() {
  overview.showWindow(sequence.draw());
}

function choose(event) {
  sequence.chosen = event;
  const view = [["event", event.id], ...filters.map((filter) => [filter.id, filter.value])];
  history.replaceState(null, "", `#${new URLSearchParams(view.filter(([, value]) => value))}`);
  drawStates(event);
  redraw();
}

/** What led up to a failure is above it, and what comes of anything else is below. */
const bestPlace = (event) => (event.kind === "violation" ? 0.85 : 0.3);

function go(event) {
  if (!sequence.isInView(event)) sequence.scrollTo(event, bestPlace(event));
  choose(event);
}

const isLandmark = (event) => ["violation", "fault"].includes(event.kind) || event.startsReign;
const details = {
  "": () => true,
  changes: (event) => event.state !== null || event.kind === "call" || event.deed,
  roles: (event) => event.startsReign || event.deed,
  causes: (event) => causes.has(event),
};

function applyFilters() {
  const [detail, lane, words] = filters.map((filter) => filter.value.toLowerCase());
  const isShown = (event) =>
    ["violation", "fault", "stage"].includes(event.kind) ||
    (details[detail](event) &&
      (lane === "" || event.lane === Number(lane) || event.from === Number(lane)) &&
      (words === "" || `${describe(event)} ${event.state ?? ""}`.toLowerCase().includes(words)));
  sequence.setRows(events.filter(isShown));
  byId("shown").textContent = `${sequence.rows.length} of ${events.length} events`;
  if (!sequence.chosen) return;
  sequence.scrollTo(sequence.chosen, bestPlace(sequence.chosen));
  choose(sequence.chosen);
}

/** Goes to the event that the address names, or else to the first failure. The filters stay, unless they hide it. */
function arrive() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const filter of filters.filter((filter) => wanted.has(filter.id))) filter.value = wanted.get(filter.id);
  sequence.chosen = eventsById.get(wanted.get("event")) ?? failures[0] ?? events[0];
  applyFilters();
  if (sequence.chosen && !sequence.rows.includes(sequence.chosen)) {
    byId("filters").reset();
    applyFilters();
  }
}

/** The next shown event that `fits`, in this direction. The chosen one may itself be filtered out. */
function neighbour(direction, fits) {
  const isFurther = (event) => (event.index - sequence.chosen.index) * direction > 0 && fits(event);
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
sequence.scroller.focus({ preventScroll: true });

let isTyping = false;
addEventListener("pointerdown", () => (isTyping = false));
byId("filters").addEventListener("submit", (submit) => submit.preventDefault());
byId("filters").addEventListener("input", ({ target }) => {
  applyFilters();
  // A list that keeps the focus would take the arrow keys. Whoever works it by keyboard needs it to.
  if (target.matches("select") && !isTyping) sequence.scroller.focus({ preventScroll: true });
});
sequence.scroller.addEventListener("scroll", redraw);
new ResizeObserver(() => {
  overview.draw();
  sequence.setRows(sequence.rows);
  redraw();
}).observe(sequence.scroller);
byId("rows").addEventListener("click", ({ target }) => {
  const row = target.closest(".event");
  if (row) choose(eventsById.get(row.dataset.id));
});
addEventListener("hashchange", () => {
  arrive();
  sequence.scroller.focus();
});
addEventListener("keydown", (press) => {
  isTyping = true;
  const moves = { ArrowUp: [-1, Boolean], ArrowDown: [1, Boolean], p: [-1, isLandmark], n: [1, isLandmark] };
  const isTaken = press.target.matches(press.key.startsWith("Arrow") ? "select, aside, #failures" : "select, input");
  if (!moves[press.key] || !sequence.chosen || isTaken || press.ctrlKey || press.metaKey || press.altKey) return;
  press.preventDefault();
  const next = neighbour(...moves[press.key]);
  if (next) go(next);
});
byId("copy").addEventListener("click", () => {
  // Where the clipboard is refused, the selection is there to copy by hand.
  getSelection().selectAllChildren(byId("command"));
  navigator.clipboard?.writeText(byId("command").textContent).catch(() => {});
});
