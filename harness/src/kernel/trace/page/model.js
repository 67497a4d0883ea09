// The trace, and what is true at each point of it.
"use strict";

const byId = (id) => document.getElementById(id);
const millis = (micros) => `${(Math.floor(micros / 100) / 10).toFixed(1)} ms`;

/** Spells out characters that are invisible or that reorder their neighbours. */
const visible = (text) =>
  text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`);

/** Builds an element. Children that are strings become text, never markup. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** How many of the sorted `items` come before the first that fails `isBefore`. */
function countBefore(items, isBefore) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

const trace = JSON.parse(byId("trace").textContent, (_, value) => (typeof value === "string" ? visible(value) : value));
const nodes = [...Array(trace.nodes).keys()];
const spans = trace.spans.map(([from, to, kind, node, meaning]) => ({ from, to, kind, node, meaning }));

const failures = trace.violations.map((violation) => ({ ...violation, heading: `violation of ${violation.property}` }));
if (trace.crash) failures.push({ ...trace.crash, heading: "crash", property: "crash", claim: "", grounds: [] });
failures.forEach((failure, index) => {
  const text = `${failure.heading}: ${failure.detail}`;
  Object.assign(failure, { id: `failure-${index + 1}`, kind: "violation", lane: null, state: null, text });
});

/** Every event in order, with each failure after the event that showed it. */
const events = trace.events
  .map(([at, kind, lane, text, state, sent, id]) => {
    return { id: String(id), at, kind, lane, text, state, from: sent?.[0], sentAt: sent?.[1] };
  })
  .concat(failures)
  .sort((one, other) => one.at - other.at);
const eventsById = new Map(events.map((event) => [event.id, event]));
const faults = events.filter((event) => event.kind === "fault");
faults.forEach((fault, index) => (fault.number = trace.faults[index]));

/** For each lane, the events that changed its state, and those among them that changed its role or epoch. */
const changes = trace.lanes.map(() => []);
const reigns = trace.lanes.map(() => []);
events.forEach((event, index) => {
  event.index = index;
  event.lastChange = changes[event.lane]?.at(-1);
  if (event.state === null || event.lane === null) return;
  [event.standing, event.role] = event.state.match(/^(\S*)(?: t\d+\b)?/);
  changes[event.lane].push(event);
  event.startsReign = reigns[event.lane].at(-1)?.standing !== event.standing;
  if (event.startsReign) reigns[event.lane].push(event);
});

/** The last change to a node's state, up to and including the event at `index`. */
const lastChange = (node, index) => changes[node][countBefore(changes[node], (change) => change.index <= index) - 1];

/** The events on `lane` at this time. A lost message never reached its lane. */
function eventsAt(at, lane) {
  const [first, end] = [(event) => event.at < at, (event) => event.at <= at].map((it) => countBefore(events, it));
  return events.slice(first, end).filter((event) => event.lane === lane && event.kind !== "lost");
}

for (const failure of failures) {
  failure.grounds = failure.grounds.map(({ id, deed }) => ({ event: eventsById.get(String(id)), deed }));
  const stuck = failure.property === "linearizability" && trace.history?.operations.find((it) => it.kind === "unplaceable");
  const answer = stuck && eventsAt(stuck.to, trace.nodes + stuck.client).at(-1);
  if (answer) failure.grounds.push({ event: answer, deed: "gets the answer that no order explains" });
  for (const { event, deed } of failure.grounds) event.deed ??= deed;
}

/** What led to the failures. An event follows from the sending of its message, and from its node's last change. */
const causes = new Set(failures.flatMap((failure) => failure.grounds.map((ground) => ground.event)));
if (causes.size === 0 && failures.length > 0) {
  for (const own of changes) causes.add(own.findLast((change) => change.at <= failures[0].at));
}
for (const event of causes) {
  if (event?.lastChange) causes.add(event.lastChange);
  if (event?.kind === "message") eventsAt(event.sentAt, event.from).forEach((sending) => causes.add(sending));
}

const wordsOf = (state) => state.match(/(?:[{[(][^}\])]*[}\])]|\S)+|\s+/g) ?? [];

/** The words of an event's state that the state before it lacked. */
function changedWords(event) {
  const before = new Set(wordsOf(event.lastChange?.state ?? event.state));
  return wordsOf(event.state).filter((word) => !before.has(word) && word.trim() !== "");
}

/** The words of a state after `skipped` characters, with those marked that the event changed. */
function markedState(event, skipped) {
  const changed = changedWords(event);
  return wordsOf(event.state.slice(skipped)).map((word) => (changed.includes(word) ? html("mark", {}, word) : word));
}

/** A link that chooses `event`. */
const link = (event, attributes, ...children) =>
  html("a", { href: `#event=${event.id}`, "data-event": event.id, ...attributes }, ...children);

const [GREEN, GREY] = ["#2da44e", "light-dark(#b3bcc6, #596472)"];
const USUAL_HUES = new Map([
  ["leader", GREEN],
  ["primary", GREEN],
  ["follower", GREY],
  ["backup", GREY],
  ["candidate", "#e0a020"],
  ["precandidate", "#d6d65c"],
  ["learner", "#2aa1b3"],
  ["up", "#6f9fd8"],
  ["down", "var(--bad)"],
]);

/** A role's colour depends on its name and not on the run, so that pages can be compared. */
function hue(role) {
  const usual = USUAL_HUES.get(role.toLowerCase().replace(/[-_]/g, ""));
  if (usual || role === trace.chief) return usual ?? GREEN;
  const hash = [...role].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 65_521, 0);
  // From cyan to magenta, since green means being in charge and red being down.
  return `oklch(${[0.55, 0.67, 0.79][hash % 3]} 0.14 ${190 + (hash % 151)})`;
}

const reignClass = ({ role }) => (role === "down" ? "role down" : "role");
const roleTag = (change) => html("span", { class: "role", style: `--hue:${hue(change.role)}` }, change.standing);

/** What an event's row says before the state. */
const summary = (event) => (event.deed ? `★ ${trace.lanes[event.lane]} ${event.deed}: ` : "") + describe(event);

function describe(event) {
  const lane = trace.lanes[event.lane];
  if (event.kind === "message") return `${trace.lanes[event.from]} → ${lane} ${event.text}`;
  if (event.kind === "lost") return `${trace.lanes[event.from]} ✕ ${lane} ${event.text}`;
  if (event.kind === "fault") return `fault ${event.number}: ${event.text}`;
  return lane === undefined || event.kind === "stage" ? event.text : `${lane} ${event.text}`;
}
