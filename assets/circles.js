// Numbers of people as circles, so that a large empty area looks as small as it is.

import { disc, font, write } from "./dom.js";
import { coloursOf, pick } from "./series.js";
import { toPixels } from "./shapes.js";
import { view } from "./view.js";
import { number } from "./words.js";

const COVERED = 0.12; // of the map, by all of the circles in view
const LARGEST = 34;

const column = (data) => data?.[`${view.show}_p50`];
export const sizesOf = (data) => !view.pair && column(view.first?.data) && column(data);

/** The largest are underneath. The frame keeps them, so that pointing at one reads its area. */
export function paintCircles(context, frame, data) {
  const [sizes, mask, { ink }] = [sizesOf(data), view.selection?.mask, view.catalogue.figures];
  const size = (area) => Math.abs(sizes[area]) / 10;
  const areas = [...frame.areas].filter(size).sort((a, b) => size(b) - size(a));
  if (!areas.length) return;
  const room = (COVERED * frame.width * frame.height) / Math.PI / Math.log10(10 + areas.length);
  const total = areas.reduce((sum, area) => sum + size(area), 0);
  const radius = (people) => Math.sqrt(people * Math.min(room / total, LARGEST ** 2 / size(areas[0])));
  frame.circles = areas
    .filter((area) => !mask || mask[area])
    .map((area) => ({ area, at: toPixels(frame, view.shapes.anchor(area)), radius: radius(size(area)) }));
  for (const { area, at, radius } of frame.circles) {
    disc(context, at[0], at[1], radius + 0.6, "#526171");
    disc(context, at[0], at[1], radius, pick(coloursOf(data), area));
  }
  const key = Number(size(areas[0]).toPrecision(1));
  const [x, y] = [frame.margin + 14 + radius(key), frame.height - frame.margin - 14 - radius(key)];
  disc(context, x, y, radius(key) + 0.8, ink);
  disc(context, x, y, radius(key), "white");
  const style = { fillStyle: ink, font: font(12), textAlign: "left" };
  write(context, `= ${number(key)}`, x + radius(key) + 5, y, style);
}

export const circleAt = (frame, x, y) =>
  frame.circles?.findLast(({ at, radius }) => Math.hypot(at[0] - x, at[1] - y) <= radius + 0.6)?.area;
