// The sequence diagram: a lane for each node and client, and a row for each event. Only rows in view are drawn.

const ROW = 22;
const HEADS = 36;
const [TIME_WIDTH, NODE_WIDTH, CLIENT_WIDTH] = [84, trace.nodes > 5 ? 64 : 84, 24];
const clientsLeft = TIME_WIDTH + trace.nodes * NODE_WIDTH;
const textLeft = clientsLeft + (trace.lanes.length - trace.nodes) * CLIENT_WIDTH + 10;
const laneX = (lane) =>
  lane < trace.nodes ? TIME_WIDTH + (lane + 0.5) * NODE_WIDTH : clientsLeft + (lane - trace.nodes + 0.5) * CLIENT_WIDTH;
/** Where each condition's bar stands beside its lane: the network's to the left, the machine's to the right. */
const BAR_OFFSET = { cut: -11, delayed: -16, sync: 7, stalled: 12, paused: 17 };

class Sequence {
  scroller = byId("scroller");
  rows = [];
  chosen = null;

  /** Shows only `rows`, and works out where every arrow, span and reign lies among them. */
  setRows(rows) {
    this.rows = rows;
    const bottom = rows.length * ROW;
    this.arrows = rows
      .map((event, row) => ({ event, to: (row + 0.5) * ROW }))
      .filter(({ event }) => event.from !== undefined)
      .map((arrow) => ({ ...arrow, from: Math.min(arrow.to, this.yOfTime(arrow.event.sentAt, arrow.event.from)) }));
    this.spans = spans.map((span) => ({
      span,
      from: this.yOfTime(span.from, span.node),
      to: this.yOfTime(span.to, span.node),
    }));
    this.reigns = reigns.flatMap((starts) =>
      starts.map((start, i) => ({
        start,
        from: this.yOf(start),
        to: i + 1 < starts.length ? this.yOf(starts[i + 1]) : bottom,
      })),
    );
    for (const part of ["heads", "sheet"]) byId(part).style.minWidth = `${textLeft + 320}px`;
    byId("sheet").style.height = `${bottom + ROW}px`;
    byId("sheet").style.setProperty("--text-left", `${textLeft}px`);
  }

  rowOf(event) {
    return countBefore(this.rows, (row) => row.index < event.index);
  }

  /** The middle of an event's row or, if it is filtered out, the border where it would be. */
  yOf(event) {
    const row = this.rowOf(event);
    return (row + (this.rows[row] === event ? 0.5 : 0)) * ROW;
  }

  /** Where a moment lies: at the event on `lane` that happened then, or else in proportion between two rows. */
  yOfTime(at, lane) {
    const first = countBefore(this.rows, (row) => row.at < at);
    for (let row = first; this.rows[row]?.at === at; row++) {
      if (this.rows[row].lane === lane) return (row + 0.5) * ROW;
    }
    const [before, after] = [this.rows[first - 1], this.rows[first]];
    return (first + (before && after ? (at - before.at) / (after.at - before.at) - 0.5 : 0)) * ROW;
  }

  /** Scrolls so that `event` stands this share of the way down the view. */
  scrollTo(event, share) {
    this.scroller.scrollTop = Math.round((this.yOf(event) - (this.scroller.clientHeight - HEADS) * share) / ROW) * ROW;
  }

  isInView(event) {
    const y = this.yOf(event) - this.scroller.scrollTop;
    return y > ROW / 2 && y < this.scroller.clientHeight - HEADS - ROW / 2;
  }

  /** Draws the rows in view, and returns them. */
  draw() {
    const first = Math.max(0, Math.floor(this.scroller.scrollTop / ROW));
    const rows = this.rows.slice(first, first + Math.ceil(this.scroller.clientHeight / ROW));
    const [top, height] = [first * ROW, (rows.length + 1) * ROW];
    const inView = (y) => y >= top && y <= top + height;
    const overlaps = ({ from, to }) => from <= top + height && to >= top;
    // Shapes are drawn relative to the view, since far down a long run coordinates lose their precision.
    const clip = ({ from, to }) => {
      const y = Math.max(from - top, 0);
      return { y, height: Math.max(3, Math.min(to - top, height) - y) };
    };
    const [spans, reigns] = [this.spans.filter(overlaps), this.reigns.filter(overlaps)];

    byId("rows").style.top = byId("lanes").style.top = `${top}px`;
    byId("rows").replaceChildren(...rows.map((event) => rowElement(event, event === this.chosen)));
    byId("lanes").setAttribute("height", height);
    byId("lanes").replaceChildren(
      ...trace.lanes.map((_, lane) => svg("path", { class: "life", d: `M${laneX(lane)} 0v${height}` })),
      ...spans.flatMap((placed) => spanShapes(placed.span, clip(placed))),
      ...reigns.map((reign) =>
        svg("rect", {
          class: "role",
          "data-name": hue(reign.start.role),
          x: laneX(reign.start.lane) - 4,
          width: 8,
          ...clip(reign),
        }),
      ),
      ...this.arrows
        .filter(({ from, to }) => inView(from) || inView(to))
        .flatMap(({ event, from, to }) => arrowShapes(event, from - top, to - top, event === this.chosen)),
      ...rows.flatMap((event, row) => markShapes(event, (row + 0.5) * ROW)),
    );
    byId("heads").replaceChildren(...trace.lanes.map((_, lane) => headElement(lane, rows[0])));
    return rows;
  }
}

function headElement(lane, event) {
  const change = event && lastChange(lane, event.index - 1);
  return html(
    "div",
    { style: `left:${laneX(lane)}px` },
    html("b", {}, trace.lanes[lane]),
    change ? roleTag(change) : "",
  );
}

function rowElement(event, isChosen) {
  const state = event.state === null ? "" : html("i", {}, ` ⇒ ${event.state}`);
  const attributes = { class: `event ${event.kind}${isChosen ? " chosen" : ""}`, "data-index": event.index };
  return html("div", attributes, html("time", {}, millis(event.at)), html("span", {}, describe(event), state));
}

function spanShapes({ kind, node }, extent) {
  const wash = svg("rect", {
    class: `wash ${kind}`,
    x: laneX(node) - NODE_WIDTH / 2 + 2,
    width: NODE_WIDTH - 4,
    ...extent,
  });
  if (kind === "down") return [wash];
  const bar = svg("rect", { class: `span ${kind}`, x: laneX(node) + BAR_OFFSET[kind], width: 4, ...extent });
  return kind === "cut" || kind === "paused" ? [wash, bar] : [bar];
}

function arrowShapes(event, fromY, y, isChosen) {
  const [fromX, laneMiddle] = [laneX(event.from), laneX(event.lane)];
  const clearance = event.startsReign ? NODE_WIDTH / 2 - 2 : 5;
  const x = laneMiddle - Math.sign(laneMiddle - fromX) * clearance;
  const line = svg("path", {
    class: `arrow ${event.kind}${isChosen ? " chosen" : ""}`,
    d: `M${fromX} ${fromY}L${x} ${y}`,
  });
  if (event.kind === "lost") return [line, svg("path", { class: "cross", d: `M${x - 4} ${y - 4}l8 8m0 -8l-8 8` })];
  const degrees = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
  return [
    line,
    svg("path", { class: "tip", d: "M0 0l-8 -3v6z", transform: `translate(${x} ${y}) rotate(${degrees})` }),
  ];
}

/** What marks an event on its own lane: its new role and epoch, or a dot. */
function markShapes(event, y) {
  if (event.lane === null) return [];
  const x = laneX(event.lane);
  if (!event.startsReign) return event.from === undefined ? [svg("circle", { class: "dot", cx: x, cy: y, r: 3 })] : [];
  const width = NODE_WIDTH - 4;
  const box = { x: x - width / 2, y: y - 8, width, height: 16, rx: 8 };
  const label = event.standing.slice(0, 20);
  const squeeze = label.length * 5.5 > width - 6 ? { textLength: width - 6, lengthAdjust: "spacingAndGlyphs" } : {};
  return [
    svg("rect", { class: "role pill", "data-name": hue(event.role), ...box }),
    svg("text", { class: "role", x, y: y + 3.5, "text-anchor": "middle", ...squeeze }, label),
  ];
}
