// The panels around the sequence diagram.

/** The last event that happened by then, preferring a call on `lane`. */
function eventAt(at, lane) {
  const last = events[Math.max(0, countBefore(events, (event) => event.at <= at) - 1)];
  return eventsAt(at, lane).find((event) => event.kind === "call") ?? last;
}

function drawFailures() {
  const [first, ...later] = failures;
  if (!first) return byId("failures").append("No property was violated.");
  const ground = ({ event, deed }) => [" ★ ", link(event, {}, `${trace.lanes[event.lane]} ${deed}`), ` at ${millis(event.at)}.`];
  const line = (...children) => html("p", {}, ...children);
  const box = html("div", { class: "first" }, link(first, {}, first.heading), ` at ${millis(first.at)}: ${first.detail}`);
  if (first.claim) box.append(line("The claim: ", first.claim));
  if (first.grounds.length > 0) box.append(line("It rests on:", ...first.grounds.flatMap(ground)));
  byId("failures").append(box);
  const brief = (failure, index) => [index ? ", " : " ", link(failure, { title: failure.detail }, failure.property)];
  if (later.length > 0) byId("failures").append(line("Then:", ...later.flatMap(brief)));
}

function drawStory() {
  const item = (fault) => html("li", { value: fault.number }, link(fault, {}, millis(fault.at)), `: ${fault.text}`);
  byId("story").style.paddingLeft = `${String(faults.at(-1)?.number).length + 2}ch`;
  if (faults.length > 0) byId("story").append(...faults.map(item));
  else byId("story").replaceWith("None struck.");
}

function drawLegend() {
  const roles = new Set(reigns.flat().map((start) => start.role));
  const names = { sync: "fsync", cut: "partition", delayed: "slow link", paused: "paused", stalled: "stalled" };
  const kinds = Object.keys(names).filter((kind) => spans.some((span) => span.kind === kind));
  byId("legend").append(
    ...[...roles]
      .sort()
      .slice(0, 8)
      .map((role) => roleTag({ role, standing: role })),
    ...kinds.map((kind) => html("span", { class: `span ${kind}` }, names[kind])),
  );
}

function drawStates(event) {
  byId("moment").textContent = `State at ${millis(event.at)}`;
  const sent = event.sentAt === undefined ? null : `It was sent at ${millis(event.sentAt)}.`;
  const ground = event.deed && `★ Here ${trace.lanes[event.lane]} ${event.deed}.`;
  const lines = [describe(event), sent, ground, event.claim && `The claim: ${event.claim}`];
  byId("selected").textContent = lines.filter(Boolean).join("\n");
  // A span that reaches the end was cut short there, and still holds.
  const holds = ({ from, to }) => from <= event.at && (event.at < to || to === trace.end);
  const active = spans.filter((span) => span.kind !== "down" && holds(span));
  const row = (node) => {
    const change = lastChange(node, event.index);
    const rest = (skipped) => (change === event ? markedState(event, skipped) : [change.state.slice(skipped)]);
    const state = change ? [roleTag(change), ...rest(change.standing.length)] : [trace.start > 0 ? "not on this page" : "not started"];
    const tag = (span) => [" ", html("span", { class: `span ${span.kind}` }, span.meaning)];
    const conditions = new Map(active.filter((span) => span.node === node).map((span) => [span.meaning, span]));
    const cell = html("td", {}, ...state, ...[...conditions.values()].flatMap(tag));
    return html("tr", { class: node === event.lane ? "chosen" : "" }, html("th", { scope: "row" }, trace.lanes[node]), cell);
  };
  byId("states").replaceChildren(...nodes.map(row));
}

/** The run on a true time axis, where the sequence diagram gives every event the same room. */
class Overview {
  static LEFT = 22;
  static TOP = 13;
  static LANE = 11;
  element = byId("overview");
  height = Overview.TOP + trace.nodes * Overview.LANE;
  window = svg("rect", { class: "window", y: Overview.TOP - 1, height: this.height - Overview.TOP });

  constructor(go) {
    this.element.setAttribute("height", this.height + 12);
    this.element.addEventListener("click", (click) => {
      const x = click.clientX - this.element.getBoundingClientRect().left - Overview.LEFT;
      if (events.length > 0) go(eventAt(trace.start + x / this.scale));
    });
  }

  x(at) {
    return Overview.LEFT + (Math.min(Math.max(at, trace.start), trace.end) - trace.start) * this.scale;
  }

  draw() {
    this.scale = (this.element.clientWidth - Overview.LEFT - 8) / Math.max(1, trace.end - trace.start);
    const y = (node) => Overview.TOP + node * Overview.LANE;
    const extent = (from, to) => ({ x: this.x(from), width: Math.max(2, this.x(to) - this.x(from)) });
    const reign = (start, next) =>
      svg("rect", {
        class: reignClass(start),
        style: `--hue:${hue(start.role)}`,
        y: y(start.lane),
        height: 6,
        ...extent(start.at, next?.at ?? trace.end),
      });
    const bar = (span) =>
      svg("rect", { class: `span ${span.kind}`, y: y(span.node) + 6, height: 3, ...extent(span.from, span.to) });
    const tick = (step) => {
      const anchor = { 0: "start", 4: "end" }[step] ?? "middle";
      const at = trace.start + ((trace.end - trace.start) * step) / 4;
      return svg("text", { x: this.x(at), y: this.height + 9, "text-anchor": anchor }, millis(at));
    };
    const number = (fault) =>
      svg("text", { class: "fault", x: this.x(fault.at), y: 9, "text-anchor": "middle" }, String(fault.number));
    const mark = ({ at }) => svg("path", { class: "violation", d: `M${this.x(at)} ${Overview.TOP - 2}V${this.height}` });
    const [ticks, numbers] = [[0, 4, 2, 1, 3].map(tick), faults.map(number)];
    this.element.replaceChildren(
      ...nodes.map((node) => svg("text", { x: 0, y: y(node) + 7 }, trace.lanes[node])),
      ...nodes.flatMap((node) => reigns[node].map((start, i, starts) => reign(start, starts[i + 1]))),
      ...spans.filter((span) => span.kind !== "sync").map(bar),
      ...ticks,
      ...numbers,
      this.window,
      ...failures.map(mark),
    );
    this.thinOut(ticks);
    this.thinOut(numbers);
  }

  /** Removes each label that would be cut off, or would touch one that comes before it in `labels`. */
  thinOut(labels) {
    const [GAP, width, kept] = [5, this.element.clientWidth, []];
    const touch = (one, other) => one.x < other.x + other.width + GAP && other.x < one.x + one.width + GAP;
    for (const [label, box] of labels.map((label) => [label, label.getBBox()])) {
      if (box.x + box.width > width || kept.some((other) => touch(box, other))) label.remove();
      else kept.push(box);
    }
  }

  showWindow(rows) {
    const [from, to] = [rows[0]?.at ?? 0, rows.at(-1)?.at ?? 0];
    fill(this.window, { x: this.x(from), width: Math.max(2, this.x(to) - this.x(from)) }, []);
  }
}

/** The operations that have no linearization. Ends keep their order, and each interval fits its label. */
function drawHistory({ subject, operations }) {
  const [LEFT, GAP, CHARACTER] = [30, 10, 7.3];
  const brief = (text) => (text.length > 34 ? `${text.slice(0, 8)}…${text.slice(-25)}` : text);
  const ends = operations.flatMap((operation) => [
    { operation, at: operation.from, opens: true },
    { operation, at: Math.max(operation.to, operation.from + 1), opens: false },
  ]);
  let x = LEFT;
  for (const { operation, opens } of ends.sort((one, other) => one.at - other.at || one.opens - other.opens)) {
    operation.label = `${brief(operation.call)} → ${brief(operation.outcome)}`;
    x = opens ? x + GAP : Math.max(x + GAP, operation.left + operation.label.length * CHARACTER + 16);
    operation[opens ? "left" : "right"] = x;
  }
  const interval = ({ client, kind, call, outcome, from, to, left, right, label }) => {
    const title = `${call} → ${outcome}\n${millis(from)} to ${millis(to)}`;
    const style = `left:${left}px;width:${right - left}px`;
    const answer = eventAt(to, trace.nodes + client);
    return html("button", { class: `interval ${kind}`, style, title, "data-event": answer.id }, label);
  };
  // A client goes on after a call that has no answer, so its calls may overlap, and then take several lines.
  const lines = (client) => {
    const packed = [];
    for (const operation of operations.filter((it) => it.client === client).sort((a, b) => a.left - b.left)) {
      const free = packed.find((line) => line.at(-1).right < operation.left);
      if (free) free.push(operation);
      else packed.push([operation]);
    }
    const attributes = { class: "client", style: `width:${x + GAP}px` };
    return packed.map((line) => html("div", attributes, html("b", {}, `c${client}`), ...line.map(interval)));
  };
  const clients = [...new Set(operations.map((operation) => operation.client))].sort((one, other) => one - other);
  const hint =
    " No order of them explains the red one. A dashed one has no answer, and may take effect at any later time.";
  byId("history").hidden = false;
  byId("subject").append(html("b", {}, `Operations on ${subject}.`), html("span", { class: "quiet" }, hint));
  byId("intervals").append(...clients.flatMap(lines));
  const [box, stuck] = [byId("intervals"), operations.find((operation) => operation.kind === "unplaceable")];
  const line = box.querySelector(".unplaceable").parentElement;
  box.scrollTo(stuck.right - box.clientWidth * 0.85, line.offsetTop - box.offsetTop - box.clientHeight / 2);
}
