// The V-plot. plotly draws the frame; the dots are on a canvas, since recolouring thousands in SVG takes seconds.

import { announce, button, byId, clamp, disc, el, freshContext, pinMarker } from "./dom.js";
import { dotX, parseHighlight } from "./highlight.js";
import { plotter } from "./plotly.js";
import { ABOVE, BELOW, NO_ESTIMATE, UNCERTAIN, brief, coloursOf, pick } from "./series.js";
import { togglePin, update, view, watch } from "./view.js";

const REACH = 14; // pixels from the pointer to a dot that it picks
const DRAG = 5;

export const vplotFigure = () => structuredClone(view.catalogue.figures.vplot);

/** Conversions between the figure's axes and pixels, at a given size. */
function axesFor(width, height) {
  const { margin, xaxis, yaxis } = view.catalogue.figures.vplot.layout;
  const line =
    ([a, b], [c, d]) =>
    (value) =>
      c + ((value - a) * (d - c)) / (b - a);
  const [across, up] = [
    [margin.l, width - margin.r],
    [height - margin.b, margin.t],
  ];
  return {
    x: line(xaxis.range, across),
    y: line(yaxis.range, up),
    ratio: line(across, xaxis.range),
    confidence: line(up, yaxis.range),
  };
}

const place = (axes, data, area) => [axes.x(dotX(data, area)), axes.y(data.confidence[area])];
const estimated = (data) => [...data.verdict.keys()].filter((area) => data.verdict[area] !== NO_ESTIMATE);

/** Dots that would hide one another are drawn once. All rims go under all dots, so a crowd keeps its colour. */
export function paintDots(context, width, height) {
  const [data, axes, { mask }] = [view.first?.data, axesFor(width, height), view];
  if (!data) return;
  const radius = data.x.length < 200 ? 3.6 : data.x.length < 1500 ? 2.6 : 2;
  const [faded, coloured] = [new Map(), new Map()];
  data.verdict.forEach((verdict, area) => {
    const spot = Math.round(axes.x(dotX(data, area)) / 2) * 1000 + data.confidence[area];
    if (verdict !== NO_ESTIMATE) (mask && !mask[area] ? faded : coloured).set(spot, area);
  });
  for (const area of faded.values()) disc(context, ...place(axes, data, area), radius, "#D5DAE0");
  for (const area of coloured.values()) disc(context, ...place(axes, data, area), radius + 0.6, "#78838F");
  for (const area of coloured.values())
    disc(context, ...place(axes, data, area), radius, pick(coloursOf(data), area));
}

export function paintDotMarks(context, width, height, hover, box = parseHighlight(view.highlight)?.box) {
  const [data, axes, { scale, figures }] = [view.first?.data, axesFor(width, height), view.catalogue];
  if (!data) return;
  if (box) {
    const [left, right, bottom, top] = [axes.x(box[0]), axes.x(box[1]), axes.y(box[2]), axes.y(box[3])];
    Object.assign(context, { strokeStyle: figures.ink, lineWidth: 1 }).strokeRect(
      left,
      top,
      right - left,
      bottom - top,
    );
  }
  view.pins.forEach((area, index) => {
    if (data.verdict[area] !== NO_ESTIMATE)
      pinMarker(context, ...place(axes, data, area), index + 1, scale.pins[index]);
  });
  if (hover === null || data.verdict[hover] === NO_ESTIMATE || view.pins.includes(hover)) return;
  const rings = [
    [8, "white"],
    [6.5, figures.ink],
    [4, pick(coloursOf(data), hover)],
  ];
  for (const [radius, colour] of rings) disc(context, ...place(axes, data, hover), radius, colour);
}

/** The counts of each verdict, which also highlight those areas without any dragging. */
function mountZones() {
  for (const code of [BELOW, UNCERTAIN, ABOVE]) {
    const [highlight, { sign, label }] = [`verdict:${code}`, view.catalogue.verdicts[code]];
    const onclick = () => update({ highlight: view.highlight === highlight ? "" : highlight });
    const zone = button({
      class: `zone verdict verdict-${code}`,
      "data-sign": sign,
      title: "Highlight these areas on the map",
      onclick,
    });
    byId("zones").append(zone);
    watch(["first", "highlight"], () => {
      zone.hidden = !view.first?.data;
      zone.setAttribute("aria-pressed", view.highlight === highlight);
      zone.replaceChildren(
        el("b", {}, view.first?.data?.counts[code].toLocaleString("en")),
        ` ${label.toLowerCase()}`,
      );
    });
  }
}

function listen(surface, drawMarks) {
  const axes = () => axesFor(surface.clientWidth, surface.clientHeight);
  let [start, box] = [null, null];

  function dotAt({ offsetX, offsetY }) {
    const [data, now] = [view.first?.data, axes()];
    let [best, least] = [null, REACH];
    data?.verdict.forEach((verdict, area) => {
      const distance = Math.hypot(now.x(dotX(data, area)) - offsetX, now.y(data.confidence[area]) - offsetY);
      if (distance < least && verdict !== NO_ESTIMATE) [best, least] = [area, distance];
    });
    return best;
  }

  function boxTo(end) {
    const [now, edge] = [axes(), view.catalogue.scale.axis + 0.03];
    const sides = (values, low, high) => values.map((value) => clamp(value, low, high)).sort((a, b) => a - b);
    const ends = [start, end];
    return [
      ...sides(
        ends.map((at) => now.ratio(at.offsetX)),
        -edge,
        edge,
      ),
      ...sides(
        ends.map((at) => now.confidence(at.offsetY)),
        -2,
        102,
      ),
    ];
  }

  surface.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    start = { offsetX: event.offsetX, offsetY: event.offsetY };
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const dragging =
      start && (box || Math.hypot(event.offsetX - start.offsetX, event.offsetY - start.offsetY) > DRAG);
    update({ hover: dragging ? null : dotAt(event) });
    if (dragging) drawMarks((box = boxTo(event)));
  });
  surface.addEventListener("pointerup", (event) => {
    if (!start) return;
    const area = dotAt(event);
    if (box)
      update({
        highlight: `box:${box.map((side, index) => (index < 2 ? Math.exp(side).toFixed(3) : Math.round(side)))}`,
      });
    else if (area !== null) togglePin(area);
    else update({ highlight: "" });
  });
  surface.addEventListener("lostpointercapture", () => {
    [start, box] = [null, null];
    drawMarks();
  });
  for (const leaving of ["pointerleave", "blur"])
    surface.addEventListener(leaving, () => update({ hover: null }));
  surface.addEventListener("keydown", stepThrough);
}

function stepThrough(event) {
  const data = view.first?.data;
  if (event.key === "Enter" && view.hover !== null) return togglePin(view.hover);
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowDown: -25, ArrowUp: 25, Home: -Infinity, End: Infinity }[
    event.key
  ];
  if (!step || !data) return;
  event.preventDefault();
  const order = estimated(data).sort((a, b) => data.x[a] - data.x[b]);
  const from = order.includes(view.hover) ? order.indexOf(view.hover) : order.length >> 1;
  const area = order[clamp(from + step, 0, order.length - 1)];
  if (area === undefined) return;
  update({ hover: area });
  announce(`${view.shapes.names[area]}: ${brief(view.first, area)}`);
}

export function mountVplot() {
  const label =
    "V-plot of every area's estimate and confidence. Arrow keys step through the areas, and Enter pins one.";
  const [plot, dots] = [el("div", { class: "plot", "aria-hidden": "true" }), el("canvas", { class: "dots" })];
  const surface = el("canvas", { class: "surface", tabindex: "0", role: "application", "aria-label": label });
  const holder = byId("vplot");
  holder.append(plot, dots, surface);
  const sized = (canvas) => [
    freshContext(canvas, holder.clientWidth, holder.clientHeight),
    holder.clientWidth,
    holder.clientHeight,
  ];
  const drawDots = () => holder.clientWidth && paintDots(...sized(dots));
  const drawMarks = (box) => holder.clientWidth && paintDotMarks(...sized(surface), view.hover, box);
  mountZones();
  plotter(plot, vplotFigure, { staticPlot: true });
  listen(surface, drawMarks);
  watch(["first", "shading", "mask"], drawDots);
  watch(["first", "shading", "mask", "hover", "pins"], drawMarks);
  new ResizeObserver(() => [drawDots(), drawMarks()]).observe(holder);
}
