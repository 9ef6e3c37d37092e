// Playing a trend's years, and its chart over time.

import { fill } from "./fill.js";
import { parseHighlight } from "./highlight.js";
import { NO_ESTIMATE, PERCENTILES } from "./series.js";
import { pinned, update, view } from "./view.js";
import { hoverText } from "./words.js";

const PLAY_MS = 700;

function pause() {
  clearInterval(view.playing);
  update({ playing: 0 });
}

export function play() {
  if (view.playing) return pause();
  const next = () => view.first.steps?.[view.first.steps.indexOf(view.year) + 1];
  update({ year: next() ?? view.first.steps[0] });
  update({ playing: setInterval(() => (next() ? update({ year: next() }) : pause()), PLAY_MS) });
}

export function showYear(year) {
  pause();
  update({ year });
}

/** The highlighted group, if it has a line. */
export const traced = () => view.first?.trend?.groups[view.highlight] && parseHighlight(view.highlight);

/** The pinned areas, the one under the pointer and the highlighted group. The bands of all would hide each other. */
export function timeFigure(hover = null) {
  const [{ trend, at }, lead, areas] = [view.first, hover ?? view.chosen, pinned()];
  if (lead !== null && !view.pins.includes(lead))
    areas.push({ position: lead, name: view.shapes.heading(lead) });
  const percentiles = (data, area) =>
    data.verdict[area] !== NO_ESTIMATE && PERCENTILES.map((p) => data[p][area] / 100);
  const chosen = areas.map((one) => ({
    ...one,
    rows: trend.maps.map(({ data }) => percentiles(data, one.position)),
  }));
  if (traced()) chosen.unshift({ name: traced().words, rows: trend.groups[view.highlight], group: true });
  const lines = chosen.map(({ name, rows, position, ...look }) => {
    const known = [...rows.keys()].filter((t) => rows[t]);
    const [x, column] = [known.map((t) => trend.x[t]), (p) => known.map((t) => Math.max(rows[t][p], 0.01))];
    const band = (p) => ({ x: [...x, ...x.toReversed()], y: [...column(p), ...column(4 - p).reverse()] });
    const words = known.map((t) => hoverText(`${name}, ${trend.maps[t].step}`, trend.maps[t], rows[t]));
    return {
      ...look,
      x,
      y: column(2),
      words,
      bands: look.group || position === lead ? [0, 1].map(band) : [],
    };
  });
  const heights = lines.flatMap((line) => [line, ...line.bands].flatMap(({ y }) => y));
  const range = [Math.min(0.8, ...heights) / 1.04, Math.max(1.25, ...heights) * 1.04].map(Math.log10);
  return fill(trend.figure, { lines, range, now: trend.x[at] });
}
