// Draws a map in three layers, so that a change of colours or of hover redraws only its own.

import { paintCircles, sizesOf } from "./circles.js";
import { pinMarker } from "./dom.js";
import { paintLabels, placeLabels } from "./labels.js";
import { DENSITY, findRuns } from "./pixel-cover.js";
import { NO_ESTIMATE, coloursOf, pick } from "./series.js";
import { toPixels } from "./shapes.js";
import { view } from "./view.js";

const HIGHLIGHTED_SPECK = 3; // pixels: a highlighted area is never drawn smaller
const FADED = "#FFFFFF";

function onGrid(context, frame, draw) {
  context.save();
  context.scale(frame.scale, frame.scale);
  context.translate(-frame.left, -frame.top);
  context.lineJoin = "round";
  draw();
  context.restore();
}

/** A colour such as "#D7191C" as it lies in an image's memory. */
function packed(colour) {
  const value = Number(`0x${colour.slice(1)}`);
  return 0xff000000 | ((value & 0xff) << 16) | (value & 0xff00) | (value >> 16);
}

/** The look of "no estimate", on pixels `start` to `end` of an image of the given width. */
function hatch(pixels, width, start, end) {
  const [plain, line] = [packed(view.catalogue.scale.noEstimate), packed(view.catalogue.scale.hatch)];
  for (let at = start, y = Math.floor(start / width); at < end; at++)
    pixels[at] = (at - y * width + y) % 12 < 2 ? line : plain;
}

/** Sizes the canvas to the frame, and colours the areas. */
export function paintFills(canvas, frame, data) {
  const [{ shapes }, mask, circles] = [view, view.selection?.mask, sizesOf(data)];
  frame.cover ??= findRuns(shapes, frame);
  const { runs, image } = frame.cover;
  const [pixels, colours] = [new Int32Array(image.data.buffer), data && coloursOf(data)];
  const [palette, faded] = [data && Int32Array.from(colours.values, packed), packed(FADED)];
  for (let i = 0; i < runs.length; i += 3) {
    const area = runs[i];
    const shown = data && (!mask || mask[area]);
    const colour = shown && !circles ? palette[colours.codes[area]] : faded;
    if (shown && (view.pair ?? data).verdict[area] === NO_ESTIMATE)
      hatch(pixels, image.width, runs[i + 1], runs[i + 2]);
    else for (let at = runs[i + 1], end = runs[i + 2]; at < end; at++) pixels[at] = colour; // `fill` is slower
  }
  if (canvas.width !== image.width || canvas.height !== image.height)
    Object.assign(canvas, { width: image.width, height: image.height });
  const context = canvas.getContext("2d");
  context.putImageData(image, 0, 0);
  for (const area of data && mask && !circles ? frame.areas : []) {
    if (!mask[area] || shapes.widths[area] * frame.scale > HIGHLIGHTED_SPECK) continue;
    const [x, y] = toPixels(frame, shapes.anchor(area)).map((at) => DENSITY * (at - HIGHLIGHTED_SPECK / 2));
    context.fillStyle = pick(colours, area);
    context.fillRect(x, y, DENSITY * HIGHLIGHTED_SPECK, DENSITY * HIGHLIGHTED_SPECK);
  }
}

/** The borders, and any circles above them. */
export function paintLines(context, frame, data) {
  const { shapes } = view;
  onGrid(context, frame, () => {
    context.lineWidth = 0.5 / frame.scale;
    context.strokeStyle = "#3D4A57";
    for (const area of frame.areas) {
      const width = shapes.widths[area] * frame.scale;
      if (width < 4) break; // borders would hide the colour of areas this small
      context.globalAlpha = Math.min(0.36, width / 60);
      context.stroke(shapes.path(area));
    }
    context.globalAlpha = 0.8;
    context.lineWidth = 1.2 / frame.scale;
    context.stroke(shapes.outline);
  });
  frame.circles = null;
  if (sizesOf(data)) paintCircles(context, frame, data);
}

/** Where each pin's number is drawn. */
export const pinMarkers = (frame) =>
  view.pins
    .map((area) => toPixels(frame, view.shapes.anchor(area)))
    .map(([x, y]) => ({ x, y: y - 16, half: 7 }));

/** Outlines of the pinned and hovered areas, then the labels, then the pins' numbers. */
export function paintMarks(context, frame, hover) {
  const { shapes, pins, catalogue } = view;
  const mark = (area, colour) =>
    onGrid(context, frame, () => {
      let path = shapes.path(area);
      if (shapes.widths[area] * frame.scale < 8) {
        path = new Path2D();
        path.arc(...shapes.anchor(area), 5 / frame.scale, 0, 2 * Math.PI);
      }
      Object.assign(context, { lineWidth: 4.5 / frame.scale, strokeStyle: "white" }).stroke(path);
      Object.assign(context, { lineWidth: 2 / frame.scale, strokeStyle: colour }).stroke(path);
    });
  for (const [place, area] of pins.entries()) mark(area, catalogue.scale.pins[place]);
  for (const area of [view.chosen, hover])
    if (area !== null && (area === hover || !pins.includes(area))) mark(area, catalogue.figures.ink);
  const markers = pinMarkers(frame);
  frame.labels ??= placeLabels(context, frame);
  paintLabels(context, frame.labels, markers);
  for (const [at, { x, y }] of markers.entries()) pinMarker(context, x, y, at + 1, catalogue.scale.pins[at]);
}
