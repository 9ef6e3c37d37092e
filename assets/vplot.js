// The V-plot. plotly draws the frame; the dots are on a canvas, since recolouring thousands in SVG takes seconds.

import { announce, byId, clamp, disc, freshContext, markerAt, pinMarker } from "./dom.js";
import { dotX, parseHighlight } from "./highlight.js";
import { pointAt } from "./pointer.js";
import { NO_ESTIMATE, coloursOf, pick, spoken } from "./series.js";
import { togglePin, update, view, watch } from "./view.js";

const REACH = 14; // pixels from the pointer to a dot that it picks
const DRAG = 5;
const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowDown: -25, ArrowUp: 25, Home: -Infinity, End: Infinity };

/** With two maps in one, it is their scatter plot. */
export const dotFrame = () =>
  view.catalogue.figures[view.pair ? "scatter" : view.first?.flipped ? "flipped" : "vplot"];
const dotY = (data, area) => (view.pair ? dotX(view.second.data, area) : data.confidence[area]);
const hasDot = (data, area) => (view.pair ?? data).verdict[area] !== NO_ESTIMATE;

/** Conversions between the figure's axes and pixels, at a given size. */
function axesFor(width, height) {
  const { margin, xaxis, yaxis } = dotFrame().layout;
  const line = (a, b, c, d) => (value) => c + ((value - a) * (d - c)) / (b - a);
  const [[low, high], [least, most]] = [xaxis.range, yaxis.range];
  const [left, right, bottom, top] = [margin.l, width - margin.r, height - margin.b, margin.t];
  return {
    x: line(low, high, left, right),
    y: line(least, most, bottom, top),
    ratio: line(left, right, low, high),
    confidence: line(bottom, top, least, most),
  };
}

/** @returns {[number, number]} */
const place = (axes, data, area) => [axes.x(dotX(data, area)), axes.y(dotY(data, area))];
const estimated = (data) => [...data.verdict.keys()].filter((area) => hasDot(data, area));

/** Dots that would hide one another are drawn once. All rims go under all dots, so a crowd keeps its colour. */
export function paintDots(context, width, height) {
  const [data, axes, mask] = [view.first?.data, axesFor(width, height), view.selection?.mask];
  if (!data) return;
  const radius = data.x.length < 200 ? 3.6 : data.x.length < 1500 ? 2.6 : 2;
  const [faded, coloured] = [new Map(), new Map()];
  data.verdict.forEach((_, area) => {
    const spot = Math.round(axes.x(dotX(data, area)) / 2) * 1000 + Math.round(axes.y(dotY(data, area)) / 2);
    if (hasDot(data, area)) (mask && !mask[area] ? faded : coloured).set(spot, area);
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
    Object.assign(context, { strokeStyle: figures.ink, lineWidth: 1 });
    context.strokeRect(left, top, right - left, bottom - top);
  }
  view.pins.forEach((area, index) => {
    if (hasDot(data, area)) pinMarker(context, ...place(axes, data, area), index + 1, scale.pins[index]);
  });
  if (hover === null || !hasDot(data, hover) || view.pins.includes(hover)) return;
  const [x, y] = place(axes, data, hover);
  disc(context, x, y, 8, "white");
  disc(context, x, y, 6.5, figures.ink);
  disc(context, x, y, 4, pick(coloursOf(data), hover));
}

function listen(surface, drawMarks) {
  const axes = () => axesFor(surface.clientWidth, surface.clientHeight);
  let [start, box] = [null, null];

  function dotAt({ offsetX, offsetY }) {
    const [data, now] = [view.first?.data, axes()];
    if (!data) return null;
    const markers = view.pins.map((area) => {
      const [x, y] = place(now, data, area);
      return hasDot(data, area) && { x, y };
    });
    let [best, least] = [null, REACH];
    data.verdict.forEach((_, area) => {
      const distance = Math.hypot(now.x(dotX(data, area)) - offsetX, now.y(dotY(data, area)) - offsetY);
      if (distance < least && hasDot(data, area)) [best, least] = [area, distance];
    });
    return view.pins[markerAt(markers, offsetX, offsetY)] ?? best;
  }

  function boxTo(end) {
    const [now, edge] = [axes(), view.catalogue.scale.axis + 0.03];
    const across = [start, end].map((at) => clamp(now.ratio(at.offsetX), -edge, edge));
    const up = [start, end].map((at) => clamp(now.confidence(at.offsetY), -2, 102));
    return [across, up].flatMap((sides) => sides.sort((a, b) => a - b));
  }

  surface.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    start = { offsetX: event.offsetX, offsetY: event.offsetY };
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const moved = start && Math.hypot(event.offsetX - start.offsetX, event.offsetY - start.offsetY) > DRAG;
    const dragging = !view.pair && (box || moved);
    pointAt(dragging ? null : dotAt(event));
    if (!dragging) return;
    box = boxTo(event);
    drawMarks(box);
  });
  surface.addEventListener("pointerup", (event) => {
    if (!start) return;
    const area = dotAt(event);
    const sides = box?.map((side, index) => (index < 2 ? Math.exp(side).toFixed(3) : Math.round(side)));
    if (sides) update({ highlight: `box:${sides}` });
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
  const step = STEPS[event.key];
  if (!step || !data) return;
  event.preventDefault();
  const order = estimated(data).sort((a, b) => data.x[a] - data.x[b]);
  const from = order.includes(view.hover) ? order.indexOf(view.hover) : order.length >> 1;
  const area = order[clamp(from + step, 0, order.length - 1)];
  if (area === undefined) return;
  update({ hover: area });
  announce(spoken(area));
}

export function mountVplot() {
  const [holder, dots, surface] = ["vplot", "dots", "surface"].map(byId);
  const draw = (paint, canvas, ...rest) => {
    const { clientWidth: width, clientHeight: height } = holder;
    if (width) paint(freshContext(canvas, width, height), width, height, ...rest);
  };
  const drawDots = () => draw(paintDots, dots);
  const drawMarks = (box) => draw(paintDotMarks, surface, view.hover, box);
  listen(surface, drawMarks);
  watch(["first", "pair", "shading", "selection"], drawDots);
  watch(["first", "pair", "shading", "selection", "hover", "pins"], () => drawMarks());
  new ResizeObserver(() => [drawDots(), drawMarks()]).observe(holder);
}
