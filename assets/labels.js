// The few names on the map that tell readers where they are.

import { disc, font } from "./dom.js";
import { centre, toPixels } from "./shapes.js";
import { view } from "./view.js";

const MOST_LABELS = 36;

const touch = (a, b) => Math.abs(a.x - b.x) < a.half + b.half && Math.abs(a.y - b.y) < 15;

/** Cities, over the sea where they can be, then regions, then areas. None touches another or the map's edge. */
export function placeLabels(context, frame) {
  const { shapes } = view;
  const labels = [];
  const widthOf = (text) => context.measureText(text).width;
  const areaAt = (at) => shapes.at(frame.left + at[0] / frame.scale, frame.top + at[1] / frame.scale, 0);
  const seaFirst = (a, b) => Number(areaAt(a) !== null) - Number(areaAt(b) !== null);
  let style = { fillStyle: "#16283C", font: font(12, 600) };

  function add(text, places, dot) {
    const options = places.map(([x, y]) => ({ text, x, y, half: widthOf(text) / 2 + 3, style, dot }));
    const inside = ({ x, y, half }) =>
      Math.min(x - half, frame.width - x - half, y - 8, frame.height - y - 8) >= frame.margin;
    const free = options.find((label) => inside(label) && !labels.some((other) => touch(label, other)));
    if (free) labels.push(free);
  }

  Object.assign(context, style);
  for (const { name, box } of shapes.presets) {
    const radius = ((box[2] - box[0]) * frame.scale) / 2;
    if (radius > 60) continue;
    const [[x, y], gap, half] = [toPixels(frame, centre(box)), Math.max(radius, 5), widthOf(name) / 2 + 3];
    const sides = [1, -1].map((side) => [x + side * (gap + half), y]);
    sides.push([x - half, y + gap + 8], [x + half, y + gap + 8]);
    add(name, sides.sort(seaFirst), radius < 20 && [x, y]);
  }
  style = { fillStyle: "#2F3C49", font: font(11, 500) };
  Object.assign(context, style);
  for (const { text, at, size } of shapes.labels) {
    if (size * frame.scale > 0.6 * widthOf(text)) add(text, [toPixels(frame, at)]);
  }
  const zoomedIn = frame.areas.length < shapes.count / 2;
  for (const area of zoomedIn ? frame.areas : []) {
    const [name, room] = [shapes.names[area], shapes.widths[area] * frame.scale];
    if (labels.length >= MOST_LABELS || room < 50) break;
    if (name !== shapes.ids[area] && room > widthOf(name) + 20)
      add(name, [toPixels(frame, shapes.anchor(area))]);
  }
  return labels;
}

/** A label under one of the `obstacles` is left out. */
export function paintLabels(context, labels, obstacles) {
  for (const label of labels) {
    if (label.dot) {
      disc(context, ...label.dot, 3, "white");
      disc(context, ...label.dot, 2, label.style.fillStyle);
    }
    if (obstacles.some((obstacle) => touch(label, obstacle))) continue;
    Object.assign(context, label.style, { textAlign: "center", textBaseline: "middle" });
    Object.assign(context, { strokeStyle: "rgb(255 255 255 / 85%)", lineJoin: "round", lineWidth: 3 });
    context.strokeText(label.text, label.x, label.y);
    context.fillText(label.text, label.x, label.y);
  }
}
