// The wave plot: the pinned areas and the one under the pointer, each with its interval bars beneath.

import { clamp } from "./dom.js";
import { peek } from "./files.js";
import { fill } from "./fill.js";
import { NO_ESTIMATE, PERCENTILES } from "./series.js";
import { pinned, view } from "./view.js";
import { hoverText, say } from "./words.js";

const ROW = 12; // pixels for each interval bar
const ZERO = "0".charCodeAt(0);

/** Half of a series' bytes, so they come after its colours. */
export const wavesOf = (series) =>
  series?.data && !series.year ? peek(`${series.folder}/waves.json`) : null;

/** The density on the axis, with an area of 1 under it. */
function curve({ series, area }) {
  const { points, from, to, levels } = wavesOf(series).content;
  const step = Math.max(to[area] - from[area], 1) / 1000 / (points - 1);
  const heights = [...levels.slice(area * points, (area + 1) * points)].map((c) => c.charCodeAt(0) - ZERO);
  const total = step * heights.reduce((sum, height) => sum + height) || 1;
  return { x: heights.map((_, at) => from[area] / 1000 + at * step), y: heights.map((y) => y / total) };
}

/** The part of a curve between two places on the axis. */
function between({ x, y }, low, high) {
  const heightAt = (place) => {
    const along = clamp((place - x[0]) / (x[1] - x[0]), 0, x.length - 1.001);
    return y[Math.floor(along)] * (1 - (along % 1)) + y[Math.floor(along) + 1] * (along % 1);
  };
  const places = [low, ...x.filter((place) => place > low && place < high), high];
  return { x: places, y: places.map(heightAt) };
}

function chosenWaves(hover) {
  const [series, lead, { ink }] = [view.first, hover ?? view.chosen, view.catalogue.figures];
  const waves = pinned().map((pin) => ({ ...pin, series, area: pin.position }));
  if (lead !== null && !view.pins.includes(lead)) waves.push({ series, area: lead, colour: ink });
  const leading = waves.find(({ area }) => area === lead);
  if (leading) leading.filled = true;
  if (leading && view.second) waves.push({ ...leading, series: view.second, filled: false, second: true });
  return waves.filter(
    ({ series, area }) => wavesOf(series)?.content && series.data.verdict[area] !== NO_ESTIMATE,
  );
}

export function waveFigure(height, hover = null) {
  const [{ figures, scale }, chosen] = [view.catalogue, chosenWaves(hover)];
  const [curves, { margin }] = [chosen.map(curve), figures.wave.layout];
  const peak = Math.max(...curves.flatMap(({ y }) => y), 1e-9);
  const [room, rows] = [height - margin.t - margin.b, Math.max(chosen.length, 1) + 0.7];
  const pixels = Math.min(ROW, (0.6 * room) / rows);
  const row = (1.05 * pixels) / (room - rows * pixels); // in the units of the waves, whose peak is 1
  const waves = chosen.map((wave, index) => {
    const shape = { x: curves[index].x, y: curves[index].y.map((density) => density / peak) };
    const ratios = PERCENTILES.map((name) => wave.series.data[name][wave.area] / 100);
    const at = ratios.map((ratio) => clamp(Math.log(ratio), -scale.axis, scale.axis));
    const name = view.shapes.names[wave.area] + (wave.second ? ` (${say("second")})` : "");
    const bands = wave.filled ? [between(shape, at[0], at[4]), between(shape, at[1], at[3])] : [];
    const [level, side] = [
      -row * (index + 1),
      chosen.length > 1 && (at[4] < 0.8 * scale.axis ? "right" : "left"),
    ];
    return { ...wave, ...shape, at, bands, level, side, words: hoverText(name, wave.series, ratios) };
  });
  return fill(figures.wave, { waves, floor: -row * rows });
}
