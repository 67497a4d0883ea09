// The panels around the sequence diagram. Each takes `go`, which chooses an event and brings it into view.

/** The last event that happened by then, preferring one on `lane`. */
function eventAt(at, lane) {
  const count = countBefore(events, (event) => event.at <= at);
  const then = events.slice(
    countBefore(events, (event) => event.at < at),
    count,
  );
  return then.find((event) => event.lane === lane && event.kind === "call") ?? events[Math.max(0, count - 1)];
}

function link(event, go, attributes, ...children) {
  const button = html("button", attributes, ...children);
  button.addEventListener("click", () => go(event));
  return button;
}

function drawFailures(go) {
  const [first, ...later] = failures;
  if (!first) return byId("failures").append("No property was violated.");
  const story = ` at ${millis(first.at)}: ${first.detail}`;
  byId("failures").append(link(first, go, { class: "first" }, html("b", {}, first.heading), story));
  const brief = (failure) => link(failure, go, { class: "later", title: failure.detail }, failure.property);
  if (later.length > 0) byId("failures").append(html("span", { class: "quiet" }, "then"), ...later.map(brief));
}

function drawStory(go) {
  const item = (fault) =>
    html("li", {}, link(fault, go, {}, html("span", { class: "quiet" }, `${millis(fault.at)}: `), fault.text));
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
  byId("selected").textContent =
    describe(event) + (event.sentAt === undefined ? "" : `\nsent at ${millis(event.sentAt)}`);
  // A span that reaches the end was cut short there, and still holds.
  const holds = ({ from, to }) => from <= event.at && (event.at < to || to === trace.end);
  const active = spans.filter((span) => span.kind !== "down" && holds(span));
  const row = (node) => {
    const change = lastChange(node, event.index);
    const state = change ? [roleTag(change), change.state.slice(change.standing.length)] : ["not started"];
    const tag = (span) => [" ", html("span", { class: `span ${span.kind}` }, span.meaning)];
    const conditions = new Map(active.filter((span) => span.node === node).map((span) => [span.meaning, span]));
    const cell = html("td", {}, ...state, ...[...conditions.values()].flatMap(tag));
    return html("tr", { class: node === event.lane ? "chosen" : "" }, html("th", {}, trace.lanes[node]), cell);
  };
  byId("states").replaceChildren(...nodes.map(row));
}

/** The whole run on a true time axis, where the sequence diagram gives every event the same room. */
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
      if (events.length > 0) go(eventAt(x / this.scale));
    });
  }

  x(at) {
    return Overview.LEFT + at * this.scale;
  }

  draw() {
    this.scale = (this.element.clientWidth - Overview.LEFT - 4) / Math.max(1, trace.end);
    const y = (node) => Overview.TOP + node * Overview.LANE;
    const extent = (from, to) => ({ x: this.x(from), width: Math.max(2, (to - from) * this.scale) });
    const reign = (start, next) =>
      svg("rect", {
        class: "role",
        "data-name": hue(start.role),
        y: y(start.lane),
        height: 6,
        ...extent(start.at, next?.at ?? trace.end),
      });
    const bar = (span) =>
      svg("rect", { class: `span ${span.kind}`, y: y(span.node) + 6, height: 3, ...extent(span.from, span.to) });
    const tick = (step) => {
      const anchor = { 0: "start", 4: "end" }[step] ?? "middle";
      const at = (trace.end * step) / 4;
      return svg("text", { x: this.x(at), y: this.height + 9, "text-anchor": anchor }, millis(at));
    };
    let taken = -Infinity;
    const number = (fault) => {
      if (this.x(fault.at) < taken + 14) return [];
      taken = this.x(fault.at);
      return svg("text", { class: "fault", x: taken, y: 9, "text-anchor": "middle" }, String(fault.number));
    };
    this.element.replaceChildren(
      ...nodes.map((node) => svg("text", { x: 0, y: y(node) + 7 }, trace.lanes[node])),
      ...nodes.flatMap((node) => reigns[node].map((start, i, starts) => reign(start, starts[i + 1]))),
      ...spans.filter((span) => span.kind !== "sync").map(bar),
      ...[0, 1, 2, 3, 4].map(tick),
      ...faults.flatMap(number),
      this.window,
      ...failures.map((failure) => svg("path", { class: "violation", d: `M${this.x(failure.at)} 4V${this.height}` })),
    );
  }

  showWindow(rows) {
    const [from, to] = [rows[0]?.at ?? 0, rows.at(-1)?.at ?? 0];
    fill(this.window, { x: this.x(from), width: Math.max(2, (to - from) * this.scale) }, []);
  }
}

/** The operations that have no linearization. Ends keep their order, and each interval fits its label. */
function drawHistory({ subject, operations }, go) {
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
    return link(eventAt(to, trace.nodes + client), go, { class: `interval ${kind}`, style, title }, label);
  };
  const lane = (client) => {
    const own = operations.filter((operation) => operation.client === client);
    return html(
      "div",
      { class: "client", style: `width:${x + GAP}px` },
      html("b", {}, `c${client}`),
      ...own.map(interval),
    );
  };
  const clients = [...new Set(operations.map((operation) => operation.client))].sort((one, other) => one - other);
  const hint =
    " No order of them explains the red one. A dashed one has no answer, and may take effect at any later time.";
  byId("history").hidden = false;
  byId("subject").append(html("b", {}, `Operations on ${subject}.`), html("span", { class: "quiet" }, hint));
  byId("intervals").append(...clients.map(lane));
  const stuck = operations.find((operation) => operation.kind === "unplaceable");
  byId("intervals").scrollLeft = stuck.right - byId("intervals").clientWidth * 0.85;
}
