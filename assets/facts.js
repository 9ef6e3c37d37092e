// What a template may name, beside the view itself. Each is worked out only when one does.

import { describe } from "./highlight.js";
import { NAME_PARTS, figures, nearest, pick } from "./series.js";
import { focus, pinned, view } from "./view.js";
import { dotFrame } from "./vplot.js";
import { traced } from "./years.js";
import { say } from "./words.js";

/** A part's options, among the series that agree with `current` on the parts before it. */
function options(part, current) {
  const earlier = NAME_PARTS.slice(0, NAME_PARTS.indexOf(part));
  const open = view.catalogue.series.filter(({ name }) => earlier.every((one) => name[one] === current[one]));
  const labels = new Map(open.map((series) => [series.name[part], series.labels[part]]));
  const values = [...labels.keys()];
  const order = view.catalogue.order[part] ?? (part === "period" ? values.sort() : values);
  return order.filter((value) => labels.has(value)).map((value) => ({ value, label: labels.get(value) }));
}

/** Maps of different measures share the plain ends. Those whose colours run opposite ways have one each. */
function legends() {
  const [first, second = first] = [view.first, view.second].filter(Boolean);
  if (first?.flipped !== second?.flipped)
    return [
      { ...first, which: say("first") },
      { ...second, which: say("second") },
    ];
  return [
    {
      flipped: first?.flipped,
      ends: first && first.ends[0] === second.ends[0] ? first.ends : [say("lower"), say("higher")],
    },
  ];
}

function area() {
  const [at, { shapes }] = [focus(), view];
  if (at === null) return null;
  const result = (series) =>
    series.data
      ? { series, ...figures(series.data, at), sentence: pick(series.data.sentence, at) }
      : { series };
  return {
    name: shapes.heading(at),
    place: shapes.place(at),
    via: at === view.chosen && view.via,
    unpinned: at === view.chosen && !view.pins.includes(at),
    results: [view.first, view.second].filter(Boolean).map(result),
  };
}

function fitting() {
  const all = view.catalogue.series;
  const done = all.filter((series) => series.status !== "pending").length;
  return done < all.length && { done, all: all.length };
}

const FACTS = {
  area,
  fitting,
  picked: () => nearest(view),
  choices: () => Object.fromEntries(NAME_PARTS.map((part) => [part, options(part, nearest(view)?.name)])),
  legends,
  dotFrame,
  shown: () => (view.pair || view.first?.data?.[`${view.show}_p50`] ? view.show : ""),
  zooms: () => [{ value: "", label: say("zoomTo") }, ...view.shapes.zooms],
  shadingNote: () => view.catalogue.shadingNotes[view.shading],
  highlighted: () => view.selection && describe(view.selection),
  pinned,
  traced,
};

export const facts = Object.create(
  view,
  Object.fromEntries(Object.entries(FACTS).map(([name, fact]) => [name, { get: () => fact() }])),
);
