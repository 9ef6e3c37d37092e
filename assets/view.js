// The reader's view, in one object. It is changed with `update`, and followed with `watch`.

/**
 * Beside these, it holds the settings of `callbacks.py`, and the cancer, measure, sex and period last asked for.
 * @type {Record<string, any>}
 */
export const view = {
  catalogue: null,
  shapes: null,
  beside: "", // the id of the series asked for on the second map
  first: null, // the series on screen: its listing, and `data` if it has a map
  second: null,
  pair: null, // both of them as one map
  pins: [], // areas are positions throughout
  chosen: null, // the area that the sentence is about while none is pointed at
  via: "", // the place that it was found by
  hover: null,
  selection: null, // the highlighted areas, with their `mask`, `words` and `count`
  matches: [], // of the search box, of which one is `active`; the list is open while `searching`
  alert: null,
  playing: 0, // the timer that steps through a trend's years
  step: "", // of the tour
  plotly: "loading",
  stopped: false, // the server no longer answers
  arrivals: 0, // counts the requests that have ended
};

/** @type {[string[] | null, (changed: Set<string>) => unknown][]} */
const watchers = [];
const changed = new Set();

/** Call `redraw` now, and when any of `keys` changes. Null is every key. */
export function watch(keys, redraw) {
  watchers.push([keys, redraw]);
  redraw(new Set(keys ?? Object.keys(view)));
}

export function update(change) {
  for (const [key, value] of Object.entries(change)) {
    if (view[key] === value) continue;
    view[key] = value;
    if (!changed.size) queueMicrotask(flush);
    changed.add(key);
  }
}

function flush() {
  const keys = new Set(changed);
  changed.clear();
  for (const [wanted, redraw] of watchers) if (!wanted || wanted.some((key) => keys.has(key))) redraw(keys);
}

/** The area that the sentence is about. */
export const focus = () => view.hover ?? view.chosen;

export const pinned = () =>
  view.pins.map((position, at) => ({
    position,
    number: at + 1,
    name: view.shapes.heading(position),
    colour: view.catalogue.scale.pins[at],
    blank: view.first?.data?.rank[position] === 0,
  }));

/** Choose an area, and pin it if there is room. */
export function choose(area, via = "") {
  const room = view.pins.length < view.catalogue.scale.pins.length && !view.pins.includes(area);
  update({ chosen: area, via, pins: room ? [...view.pins, area] : view.pins });
}

export function unpin(area) {
  const pins = view.pins.filter((other) => other !== area);
  update({ pins });
  if (view.chosen === area) update({ chosen: pins.at(-1) ?? null, via: "" });
  else if (view.chosen !== null) choose(view.chosen, view.via);
}

/** What a click on an area does. */
export const togglePin = (area) => (view.chosen === area ? unpin(area) : choose(area));
