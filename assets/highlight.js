// Turns the view's `highlight` into a mask of areas.

import { NO_ESTIMATE } from "./series.js";
import { update, view, watch } from "./view.js";

/** Where an area's dot is on the V-plot. One beyond the axis is held at its end. */
export function dotX(data, area) {
  const { axis } = view.catalogue.scale;
  return Math.min(Math.max(data.x[area] / 1000, -axis), axis);
}

/** A test for areas and its description, or nothing if the highlight makes no sense here. */
export function parseHighlight(highlight) {
  const data = view.first?.data;
  const [, kind, rest] = /^(\w+):(.*)$/s.exec(highlight) ?? [];
  if (kind === "verdict" && /^[012]$/.test(rest)) {
    return {
      has: (area) => data?.verdict[area] === Number(rest),
      words: view.catalogue.verdicts[rest].label,
    };
  }
  if (kind === "box") {
    const [low, high, bottom, top] = rest.split(",").map(Number);
    if (!(low > 0 && low <= high && bottom <= top)) return null;
    const has = (area) => {
      if (!data || data.verdict[area] === NO_ESTIMATE) return false;
      const [x, y] = [Math.exp(dotX(data, area)), data.confidence[area]];
      return x >= low && x <= high && y >= bottom && y <= top;
    };
    return { has, words: "Chosen on the V-plot", box: [Math.log(low), Math.log(high), bottom, top] };
  }
  for (const { name, labels, codes } of kind === "group" ? view.shapes.groupings : []) {
    const group = labels.findIndex((label) => rest === `${name}:${label}`);
    if (group >= 0) return { has: (area) => codes[area] === group, words: labels[group] };
  }
  return null;
}

export function followHighlight() {
  watch(["highlight", "first"], () => {
    const chosen = parseHighlight(view.highlight);
    if (chosen) update({ mask: Uint8Array.from(view.shapes.ids, (_, area) => chosen.has(area)) });
    else update({ mask: null, highlight: "" });
  });
}
