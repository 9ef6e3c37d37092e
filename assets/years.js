// A trend's slider, and its chart over time.

import { byId, el, hoverLabel } from "./dom.js";
import { parseHighlight } from "./highlight.js";
import { NO_ESTIMATE, PERCENTILES } from "./series.js";
import { pinned, update, view, watch } from "./view.js";
import { intervalLines, say } from "./words.js";

const PLAY_MS = 700;

function pause() {
  clearInterval(view.playing);
  update({ playing: 0 });
}

export function play() {
  if (view.playing) return pause();
  const next = () => view.first.steps[view.first.steps.indexOf(view.year) + 1];
  update({ year: next() ?? view.first.steps[0] });
  update({ playing: setInterval(() => (next() ? update({ year: next() }) : pause()), PLAY_MS) });
}

export function showYear(year) {
  pause();
  update({ year });
}

export function mountSlider() {
  const move = () => showYear(view.first.steps[input.value]);
  const input = el("input", { type: "range", "aria-label": say("year"), oninput: move, onclick: move });
  const label = el("b", { "aria-hidden": "true" });
  byId("slider").append(input, label);
  watch(["first"], () => {
    const { steps, year } = view.first ?? {};
    if (!steps) return pause();
    Object.assign(input, { max: steps.length - 1, value: Math.max(steps.indexOf(year), 0) });
    label.textContent = year?.replace("-", "–") ?? say("years");
    input.setAttribute("aria-valuetext", label.textContent);
  });
}

/** The highlighted group, if it has a line. */
export const traced = () => view.first?.trend?.groups[view.highlight] && parseHighlight(view.highlight);

/** The pinned areas, the one under the pointer and the highlighted group. The bands of all would hide each other. */
export function timeFigure(hover = null) {
  const [{ trend, year, steps }, { ink, traces }] = [view.first, view.catalogue.figures];
  const [{ data, layout }, lead, areas] = [structuredClone(trend.figure), hover ?? view.chosen, pinned()];
  if (lead !== null && !view.pins.includes(lead))
    areas.push({ position: lead, name: view.shapes.heading(lead), colour: ink });
  const rowsOf = (area) =>
    trend.maps.map(
      ({ data }) => data.verdict[area] !== NO_ESTIMATE && PERCENTILES.map((p) => data[p][area] / 100),
    );
  const lines = areas.map((area) => ({
    ...area,
    rows: rowsOf(area.position),
    banded: area.position === lead,
  }));
  const group = {
    name: traced()?.words,
    colour: ink,
    rows: trend.groups[view.highlight],
    banded: true,
    dash: "dash",
  };
  for (const { name, colour, rows, banded, dash } of traced() ? [group, ...lines] : lines) {
    const known = [...rows.keys()].filter((at) => rows[at]);
    const [x, column] = [
      known.map((at) => trend.x[at]),
      (p) => known.map((at) => Math.max(rows[at][p], 0.01)),
    ];
    const band = (low, high) => ({
      x: [...x, ...x.toReversed()],
      y: [...column(low), ...column(high).reverse()],
    });
    for (const points of banded ? [band(0, 4), band(1, 3)] : [])
      data.push({ ...traces.band, ...points, fill: "toself", fillcolor: `${colour}26` });
    const hovertext = known.map((at) =>
      hoverLabel(`${name}, ${trend.labels[at]}`, intervalLines(trend.maps[at].ratio, rows[at])),
    );
    data.push({ ...traces.curve, x, y: column(2), hovertext, line: { color: colour, width: 2, dash } });
  }
  const heights = data.flatMap(({ y, yaxis }) => (yaxis ? [] : y));
  layout.yaxis.range = [Math.min(0.8, ...heights) / 1.04, Math.max(1.25, ...heights) * 1.04].map(Math.log10);
  const x = trend.x[steps.indexOf(year)];
  if (year) layout.shapes.push({ ...layout.shapes[0], xref: "x", yref: "paper", x0: x, x1: x, y0: 0 });
  return { data, layout };
}
