// The wave plot: the pinned areas and the one under the pointer, each with its interval bars beneath.

import { clamp, hoverLabel, plain } from "./dom.js";
import { NO_ESTIMATE, PERCENTILES } from "./series.js";
import { pinned, view } from "./view.js";
import { intervalLines, say } from "./words.js";

const ROW = 12; // pixels for each interval bar
const ZERO = "0".charCodeAt(0);

/** The density on the axis, with an area of 1 under it. */
function curve(data, area) {
  const points = view.catalogue.scale.wavePoints;
  const from = data.waveFrom[area] / 1000;
  const step = Math.max(data.waveTo[area] - data.waveFrom[area], 1) / 1000 / (points - 1);
  const heights = [...data.waves.slice(area * points, (area + 1) * points)].map(
    (c) => c.charCodeAt(0) - ZERO,
  );
  const total = step * heights.reduce((sum, height) => sum + height) || 1;
  return { x: heights.map((_, point) => from + point * step), y: heights.map((height) => height / total) };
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
  if (leading && view.second) waves.push({ ...leading, series: view.second, filled: false, dash: "dot" });
  return waves.filter(({ series, area }) => series?.data?.waves && series.data.verdict[area] !== NO_ESTIMATE);
}

function hoverText({ series, area, dash }) {
  const name = view.shapes.names[area] + (dash ? ` (${say("second")})` : "");
  const percentiles = PERCENTILES.map((p) => series.data[p][area] / 100);
  return hoverLabel(name, intervalLines(series.ratio, percentiles, series.approximate));
}

export function waveFigure(height, hover = null) {
  const { figures, scale } = view.catalogue;
  const [{ layout }, styles, waves] = [structuredClone(figures.wave), figures.traces, chosenWaves(hover)];
  const curves = waves.map(({ series, area }) => curve(series.data, area));
  const peak = Math.max(...curves.flatMap(({ y }) => y), 1e-9);
  const [room, rows] = [height - layout.margin.t - layout.margin.b, Math.max(waves.length, 1) + 0.7];
  const pixels = Math.min(ROW, (0.6 * room) / rows);
  const row = (1.05 * pixels) / (room - rows * pixels); // in the units of the waves, whose peak is 1
  layout.yaxis.range = [-row * rows, 1.05];
  const data = waves.flatMap((wave, index) => {
    const { series, area, colour: color, dash = "solid" } = wave;
    const shape = { x: curves[index].x, y: curves[index].y.map((density) => density / peak) };
    const at = PERCENTILES.map((name) =>
      clamp(Math.log(series.data[name][area] / 100), -scale.axis, scale.axis),
    );
    const [level, hovertext] = [-row * (index + 1), hoverText(wave)];
    const stroke = (style, points) => ({ ...style, ...points, hovertext, line: { ...style.line, color } });
    const bar = (style, low, high) => stroke(style, { x: [low, high], y: [level, level] });
    const band = (low, high) => ({ ...styles.band, ...between(shape, low, high), fillcolor: `${color}26` });
    const marker = { ...styles.marks.marker, line: { ...styles.marks.marker.line, color } };
    // Numbers tie each bar to its pin, so that colour is not the only signal.
    const side = at[4] < 0.8 * scale.axis ? 4 : 0;
    const tag = `${wave.number ?? ""}${wave.dash ? ` ${plain(say("second"))}` : ""}`;
    const text = at.map((_, point) => (point === side && waves.length > 1 ? ` ${tag} ` : ""));
    const labels = { text, textposition: `middle ${side ? "right" : "left"}`, textfont: { color, size: 10 } };
    return [
      ...(wave.filled ? [band(at[0], at[4]), band(at[1], at[3])] : []),
      { ...styles.curve, ...shape, hovertext, line: { ...styles.curve.line, color, dash } },
      bar(styles.interval80, at[0], at[4]),
      bar(styles.interval60, at[1], at[3]),
      { ...styles.marks, ...labels, x: at, y: at.map(() => level), hovertext, marker },
    ];
  });
  return { data, layout };
}
