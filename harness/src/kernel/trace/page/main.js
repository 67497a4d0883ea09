// Wires the panels to the filters, the pointer and the keys, and opens the page on the first failure.

const sequence = new Sequence();
const overview = new Overview(go);
const filters = { detail: byId("detail"), lane: byId("lane"), text: byId("text") };

function redraw() {
  overview.showWindow(sequence.draw());
}

function choose(event) {
  sequence.chosen = event;
  drawStates(event);
  redraw();
}

/** What led up to a failure is above it, and what comes of anything else is below. */
const bestPlace = (event) => (event.kind === "violation" ? 0.85 : 0.3);

function go(event) {
  if (!sequence.isInView(event)) sequence.scrollTo(event, bestPlace(event));
  choose(event);
}

function applyFilters() {
  const [detail, words] = [Number(filters.detail.value), filters.text.value.toLowerCase()];
  const lane = filters.lane.value === "" ? null : Number(filters.lane.value);
  const isShown = (event) =>
    ["violation", "fault", "stage"].includes(event.kind) ||
    ([true, event.state !== null || event.kind === "call", event.startsReign][detail] &&
      (lane === null || event.lane === lane || event.from === lane) &&
      (words === "" || `${describe(event)} ${event.state ?? ""}`.toLowerCase().includes(words)));
  sequence.setRows(events.filter(isShown));
  byId("shown").textContent = `${sequence.rows.length} of ${events.length} events`;
  if (sequence.chosen) sequence.scrollTo(sequence.chosen, bestPlace(sequence.chosen));
  redraw();
}

document.title = byId("title").textContent = trace.title;
filters.lane.append(...trace.lanes.map((name, lane) => html("option", { value: lane }, name)));
drawFailures(go);
drawLegend();
drawStory(go);
if (trace.history) drawHistory(trace.history, go);
overview.draw();
sequence.chosen = failures[0] ?? events[0];
applyFilters();
if (sequence.chosen) choose(sequence.chosen);

for (const filter of Object.values(filters)) filter.addEventListener("input", applyFilters);
sequence.scroller.addEventListener("scroll", redraw);
new ResizeObserver(() => {
  overview.draw();
  redraw();
}).observe(sequence.scroller);
byId("rows").addEventListener("click", (click) => {
  const row = click.target.closest(".event");
  if (row) choose(events[row.dataset.index]);
});
sequence.scroller.addEventListener("keydown", (press) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[press.key];
  const next = step && sequence.chosen && sequence.rows[sequence.rowOf(sequence.chosen) + step];
  if (!next) return;
  press.preventDefault();
  go(next);
});
