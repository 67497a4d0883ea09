// The sequence diagram: a lane for each node and client, and a row for each event. Only rows in view are drawn.

const HEADS = 36;

/** The sizes that fit the window. `middle` is how far down its row an event's mark stands. */
function measure() {
  const [isNarrow, clients] = [matchMedia("(width < 720px)").matches, trace.lanes.length - trace.nodes];
  const [time, client] = isNarrow ? [0, 16] : [12 + 7.3 * Math.max(10, millis(trace.end).length), 24];
  const room = byId("scroller").clientWidth - time - clients * client - (isNarrow ? 0 : 440);
  const node = isNarrow ? room / trace.nodes : Math.max(52, Math.min(84, room / trace.nodes));
  const [clientsLeft, row, middle] = [time + trace.nodes * node, ...(isNarrow ? [38, 0.3] : [22, 0.5])];
  const textLeft = clientsLeft + clients * client + 10;
  return { time, node, client, clientsLeft, textLeft, row, middle, least: isNarrow ? 0 : textLeft + 240 };
}
let size = measure();
const laneWidth = (lane) => (lane < trace.nodes ? size.node : size.client);
const laneX = (lane) =>
  lane < trace.nodes ? size.time + (lane + 0.5) * size.node : size.clientsLeft + (lane - trace.nodes + 0.5) * size.client;
/** Where each condition's bar stands beside its lane: the network's to the left, the machine's to the right. */
const BAR_OFFSET = { cut: -11, delayed: -16, sync: 7, stalled: 12, paused: 17 };

class Sequence {
  scroller = byId("scroller");
  rows = [];
  chosen = null;
  /** How many rows lie above the view. */
  top = 0;

  /** Shows only `rows`, and works out where every arrow, span and reign lies among them. */
  setRows(rows) {
    [this.rows, this.drawn, size] = [rows, null, measure()];
    const bottom = rows.length * size.row;
    this.arrows = rows
      .map((event, row) => ({ event, to: (row + size.middle) * size.row }))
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
    for (const part of ["heads", "sheet"]) byId(part).style.minWidth = `${size.least}px`;
    byId("sheet").style.height = `${bottom + size.row}px`;
    byId("sheet").style.setProperty("--text-left", `${size.textLeft}px`);
    byId("sheet").style.setProperty("--time", `${size.time}px`);
    byId("sheet").style.setProperty("--row", `${size.row}px`);
  }

  /** Fits a new window, and keeps the same row at the top. */
  resize() {
    const top = this.top;
    this.setRows(this.rows);
    this.scroller.scrollTop = top * size.row;
  }

  shows(event) {
    return this.rows[this.rowOf(event)] === event;
  }

  rowOf(event) {
    return countBefore(this.rows, (row) => row.index < event.index);
  }

  /** The middle of an event's row or, if it is filtered out, the border where it would be. */
  yOf(event) {
    const row = this.rowOf(event);
    return (row + (this.rows[row] === event ? size.middle : 0)) * size.row;
  }

  /** Where a moment lies: at the event on `lane` that happened then, or else in proportion between two rows. */
  yOfTime(at, lane) {
    const first = countBefore(this.rows, (row) => row.at < at);
    for (let row = first; this.rows[row]?.at === at; row++) {
      if (this.rows[row].lane === lane) return (row + size.middle) * size.row;
    }
    const [before, after] = [this.rows[first - 1], this.rows[first]];
    return (first + (before && after ? (at - before.at) / (after.at - before.at) - 0.5 : 0)) * size.row;
  }

  /** Scrolls so that `event` stands this share of the way down the view. */
  scrollTo(event, share) {
    this.scroller.scrollTop = Math.round((this.yOf(event) - (this.scroller.clientHeight - HEADS) * share) / size.row) * size.row;
  }

  isInView(event) {
    const y = this.rowOf(event) * size.row - this.scroller.scrollTop;
    return y >= 0 && y + size.row <= this.scroller.clientHeight - HEADS;
  }

  /** On a small screen the page scrolls too, and the diagram may lie outside the window. */
  reveal() {
    const { top, bottom } = this.scroller.getBoundingClientRect();
    if (top < -1 || bottom > innerHeight + 1) this.scroller.scrollIntoView();
  }

  /** Draws the rows in view, and returns them. */
  draw() {
    this.top = this.scroller.scrollTop / size.row;
    const first = Math.max(0, Math.floor(this.top));
    const rows = this.rows.slice(first, first + Math.ceil(this.scroller.clientHeight / size.row));
    const [top, height] = [first * size.row, (rows.length + 1) * size.row];
    const inView = (y) => y >= top && y <= top + height;
    const overlaps = ({ from, to }) => from <= top + height && to >= top;
    // Shapes are drawn relative to the view, since far down a long run coordinates lose their precision.
    const clip = ({ from, to }) => {
      const y = Math.max(from - top, 0);
      return { y, height: Math.max(3, Math.min(to - top, height) - y) };
    };
    const [spans, reigns] = [this.spans.filter(overlaps), this.reigns.filter(overlaps)];

    byId("rows").style.top = byId("lanes").style.top = `${top}px`;
    // Rows that stay are not drawn again, so that text in them can be selected.
    if (this.drawn !== `${first} ${rows.length}`) byId("rows").replaceChildren(...rows.map(rowElement));
    this.drawn = `${first} ${rows.length}`;
    rows.forEach((event, row) => byId("rows").children[row].classList.toggle("chosen", event === this.chosen));
    byId("lanes").setAttribute("height", height);
    byId("lanes").replaceChildren(
      ...trace.lanes.map((_, lane) => svg("path", { class: "life", d: `M${laneX(lane)} 0v${height}` })),
      ...spans.flatMap((placed) => spanShapes(placed.span, clip(placed))),
      ...reigns.map((reign) =>
        svg("rect", {
          class: reignClass(reign.start),
          style: `--hue:${hue(reign.start.role)}`,
          x: laneX(reign.start.lane) - 4,
          width: 8,
          ...clip(reign),
        }),
      ),
      ...this.arrows
        .filter(({ from, to }) => inView(from) || inView(to))
        .flatMap(({ event, from, to }) => arrowShapes(event, from - top, to - top, event === this.chosen)),
      ...rows.flatMap((event, row) => markShapes(event, (row + size.middle) * size.row)),
    );
    byId("heads").replaceChildren(...trace.lanes.map((_, lane) => headElement(lane, rows[0])));
    return rows;
  }
}

function headElement(lane, event) {
  const change = event && lastChange(lane, event.index - 1);
  return html(
    "div",
    { style: `left:${laneX(lane)}px;width:${laneWidth(lane)}px`, title: change?.standing ?? "" },
    html("b", {}, trace.lanes[lane]),
    change ? roleTag(change) : "",
  );
}

function rowElement(event) {
  const text = html("span", {}, summary(event));
  if (event.state !== null) {
    // A row has room only for what changed. The panel has the whole state.
    const marks = changedWords(event).flatMap((word) => [html("mark", {}, word), " "]);
    text.append(html("i", {}, " ⇒ ", ...(marks.length > 0 ? marks : [event.state])));
  }
  const attributes = { class: `event ${event.kind}${event.deed ? " ground" : ""}`, "data-id": event.id };
  return html("div", attributes, html("time", {}, millis(event.at)), text);
}

function spanShapes({ kind, node }, extent) {
  const wash = svg("rect", {
    class: `wash ${kind}`,
    x: laneX(node) - size.node / 2 + 2,
    width: size.node - 4,
    ...extent,
  });
  if (kind === "down") return [wash];
  const bar = svg("rect", { class: `span ${kind}`, x: laneX(node) + BAR_OFFSET[kind], width: 4, ...extent });
  return kind === "cut" || kind === "paused" ? [wash, bar] : [bar];
}

function arrowShapes(event, fromY, y, isChosen) {
  const [fromX, laneMiddle] = [laneX(event.from), laneX(event.lane)];
  const clearance = event.startsReign ? size.node / 2 - 2 : 5;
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
  const width = size.node - 4;
  const box = { x: x - width / 2, y: y - 8, width, height: 16, rx: 8 };
  const label = event.standing.slice(0, 20);
  const squeeze = label.length * 5.5 > width - 6 ? { textLength: width - 6, lengthAdjust: "spacingAndGlyphs" } : {};
  return [
    svg("rect", { class: "role pill", style: `--hue:${hue(event.role)}`, ...box }),
    svg("text", { class: "role", x, y: y + 3.5, "text-anchor": "middle", ...squeeze }, label),
  ];
}
