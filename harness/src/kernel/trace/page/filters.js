// Which events are shown.

const filters = ["detail", "lane", "text"].map(byId);

const details = {
  "": () => true,
  changes: (event) => event.state !== null || event.kind === "call" || event.deed,
  roles: (event) => event.startsReign || event.deed,
  causes: (event) => causes.has(event),
};

/** Spells the signs of a row as a keyboard and the printed trace do. Case, and space around an arrow, do not count. */
function typed(text) {
  const signs = { "→": "->", "✕": "-x", "⇒": "=>", "★": "*" };
  const spelled = text.toLowerCase().replace(/[→✕⇒★]/g, (sign) => signs[sign]);
  return spelled.replace(/\s+/g, " ").replace(/ ?(->|-x|=>) ?/g, "$1");
}

/** An event's row as the page shows it, and its line as `--trace` prints it, with the whole state. */
function wordings(event) {
  const state = event.state === null ? "" : ` => ${event.state}`;
  const row = `${summary(event)}${state && ` => ${changedWords(event).join(" ") || event.state}`}`;
  return [row, describe(event) + state].map((text) => typed(`${millis(event.at)} ${text}`));
}

/** The events that pass the filters. Faults, stages and failures always do, since they tell where in the run one is. */
function filtered() {
  const [detail, lane, words] = [byId("detail").value, byId("lane").value, typed(byId("text").value.trim())];
  const isOnLane = (event) => lane === "" || event.lane === Number(lane) || event.from === Number(lane);
  const hasWords = (event) => words === "" || (event.wordings ??= wordings(event)).some((it) => it.includes(words));
  const isFrame = (event) => ["violation", "fault", "stage"].includes(event.kind);
  return events.filter((event) => isFrame(event) || (details[detail](event) && isOnLane(event) && hasWords(event)));
}

/** Sets every filter as an address has it, and returns a sentence on each value that is not on offer. */
function setFilters(view) {
  return filters.flatMap((filter) => {
    const value = view.get(filter.id) ?? "";
    const isOffered = !filter.options || [...filter.options].some((it) => it.value === value && !it.disabled);
    filter.value = isOffered ? value : "";
    return isOffered ? [] : `This page has no ${filter.id} “${visible(value)}”.`;
  });
}
