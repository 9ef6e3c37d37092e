// What a template may name, beside the view itself. Each is worked out only when one does.

import { figures, nearest, pick } from "./series.js";
import { focus, pinned, view } from "./view.js";
import { dotFrame } from "./vplot.js";
import { wavesOf } from "./wave.js";
import { traced } from "./years.js";

function area() {
  const [at, { shapes }] = [focus(), view];
  if (at === null) return null;
  const read = (data) => data && { ...figures(data, at), sentence: pick(data.sentence, at) };
  return {
    name: shapes.heading(at),
    place: shapes.place(at),
    via: at === view.chosen && view.via,
    unpinned: at === view.chosen && !view.pins.includes(at),
    results: [view.first, view.second].filter(Boolean).map((series) => ({ series, ...read(series.data) })),
  };
}

const FACTS = {
  area,
  picked: () => nearest(view),
  dotFrame,
  shown: () => (view.pair || view.first?.data?.[`${view.show}_p50`] ? view.show : ""),
  waves: () => wavesOf(view.first)?.state,
  pinned,
  traced,
};

export const facts = Object.create(view);
for (const [name, fact] of Object.entries(FACTS)) Object.defineProperty(facts, name, { get: () => fact() });
