// Turns the view's highlight, and the table's filters, into a set of areas.

import { clamp } from "./dom.js";
import { filterAreas } from "./find.js";
import { NO_ESTIMATE } from "./series.js";
import { update, view, watch } from "./view.js";
import { say } from "./words.js";

/** Where an area's dot is on the V-plot. One beyond the axis is held at its end. */
export function dotX(data, area) {
  const axis = view.catalogue.scale[view.pair ? "pairedAxis" : "axis"];
  return clamp(data.x[area] / 1000, -axis, axis);
}

/** A test for areas and its description, or nothing if the highlight makes no sense here. */
export function parseHighlight(highlight) {
  const data = view.first?.data;
  const [, kind, rest] = /^(\w+):(.*)$/s.exec(highlight) ?? [];

  if (kind === "verdict" && /^[0-3]$/.test(rest)) {
    const verdict = view.catalogue.verdicts[rest].label;
    const words = view.second ? say("onFirst", { verdict }) : verdict;
    return { has: (area) => data?.verdict[area] === Number(rest), words };
  }
  if (kind === "pair" && view.pair && /^[0-2],[0-2]$/.test(rest)) {
    const [{ codes, cells }, code] = [view.pair, 3 * Number(rest[2]) + Number(rest[0])];
    return { has: (area) => codes[area] === code, words: cells[code].words };
  }
  if (kind === "box" && !view.pair) {
    const [low, high, bottom, top] = rest.split(",").map(Number);
    if (!(low > 0 && low <= high && bottom <= top)) return null;
    const has = (area) => {
      if (!data || data.verdict[area] === NO_ESTIMATE) return false;
      const [x, y] = [Math.exp(dotX(data, area)), data.confidence[area]];
      return x >= low && x <= high && y >= bottom && y <= top;
    };
    return { has, words: say("chosen"), box: [Math.log(low), Math.log(high), bottom, top] };
  }
  for (const { name, keys, labels, codes } of kind === "group" ? view.shapes.groupings : []) {
    const group = keys.findIndex((label) => rest === `${name}:${label}`);
    if (group >= 0) return { has: (area) => codes[area] === group, words: labels[group] };
  }
  return null;
}

/** The highlighted areas that also pass the table's filters, if those are wanted. Null is all of them. */
export function select(filtered) {
  const filters = filtered ? [`verdict:${view.verdict}`, `group:${view.group}`] : [];
  const tests = [view.highlight, ...filters].map(parseHighlight).filter(Boolean);
  if (filtered && view.filter.trim())
    tests.push({ has: filterAreas(view.filter), words: `“${view.filter.trim()}”` });
  if (!tests.length) return null;
  const mask = Uint8Array.from(view.shapes.ids, (_, area) => Number(tests.every(({ has }) => has(area))));
  const [areas, words] = [[...mask.keys()].filter((area) => mask[area]), tests.map((test) => test.words)];
  return { mask, areas, words: [...new Set(words)].join(", "), count: say("areas", { count: areas.length }) };
}

export function followHighlight() {
  watch(["highlight", "first", "second", "pair", "listed", "filter", "verdict", "group", "arrivals"], () => {
    const awaited = view.highlight.startsWith("pair:") && view.show === "pair" && view.beside;
    if (!awaited && !parseHighlight(view.highlight)) update({ highlight: "" });
    update({ selection: select(view.listed === "on") });
  });
}
