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

const failures = trace.violations.map(({ at, property, detail }) => ({
  at,
  heading: `violation of ${property}`,
  property,
  detail,
}));
if (trace.crash !== null) failures.push({ at: trace.end, heading: "panic", property: "panic", detail: trace.crash });
for (const failure of failures) {
  Object.assign(failure, { kind: "violation", lane: null, state: null, text: `${failure.heading}: ${failure.detail}` });
}

/** Every event in order, with each failure after the event that showed it. */
const events = trace.events
  .map(([at, kind, lane, text, state, sent]) => ({ at, kind, lane, text, state, from: sent?.[0], sentAt: sent?.[1] }))
  .concat(failures)
  .sort((one, other) => one.at - other.at);
const faults = events.filter((event) => event.kind === "fault");
faults.forEach((fault, index) => (fault.number = index + 1));

/** For each lane, the events that changed its state, and those among them that changed its role or epoch. */
const changes = trace.lanes.map(() => []);
const reigns = trace.lanes.map(() => []);
events.forEach((event, index) => {
  event.index = index;
  if (event.state === null || event.lane === null) return;
  [event.standing, event.role] = event.state.match(/^(\S*)(?: t\d+\b)?/);
  changes[event.lane].push(event);
  event.startsReign = reigns[event.lane].at(-1)?.standing !== event.standing;
  if (event.startsReign) reigns[event.lane].push(event);
});

/** The last change to a node's state, up to and including the event at `index`. */
const lastChange = (node, index) => changes[node][countBefore(changes[node], (change) => change.index <= index) - 1];

/** The role in charge and being down have their own hues. The other roles take theirs in the order of appearance. */
const hues = new Map([[trace.chief, "chief"], ["down", "down"]]);
for (const { role } of reigns.flat().sort((a, b) => a.at - b.at)) {
  if (!hues.has(role)) hues.set(role, ["first", "second"][hues.size - 2] ?? "other");
}
const hue = (role) => hues.get(role);

const roleTag = (change) => html("span", { class: "role", "data-name": hue(change.role) }, change.standing);

function describe(event) {
  const lane = trace.lanes[event.lane];
  if (event.kind === "message") return `${trace.lanes[event.from]} → ${lane} ${event.text}`;
  if (event.kind === "lost") return `${trace.lanes[event.from]} ✕ ${lane} ${event.text}`;
  if (event.kind === "fault") return `fault ${event.number}: ${event.text}`;
  return lane === undefined || event.kind === "stage" ? event.text : `${lane} ${event.text}`;
}
