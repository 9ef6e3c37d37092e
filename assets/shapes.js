// The areas' shapes on the server's grid, with what is needed to draw them and to find one.

import { say } from "./words.js";

export class Shapes {
  constructor({ steps, points, rings, anchors, outline, ...rest }) {
    Object.assign(this, rest);
    this.names = rest.names;
    this.ids = rest.ids;
    this.regions = rest.groupings.find(({ name }) => name === rest.outlined);
    this.count = rings.length;
    this.xy = Int32Array.from(steps);
    for (let i = 2; i < steps.length; i++) this.xy[i] += this.xy[i - 2];
    this.ringStart = starts(points);
    this.firstRing = starts(rings);
    this.anchors = anchors;
    this.paths = new Array(this.count);
    this.boxes = new Int32Array(4 * this.count); // left, top, right and bottom
    this.widths = new Int32Array(this.count);
    for (let area = 0; area < this.count; area++) this.#measure(area);
    // Large areas are drawn first, so that one lying over another is still seen.
    this.order = Int32Array.from(rings.keys()).sort((a, b) => this.widths[b] - this.widths[a]);
    this.extent = this.boxOf(this.order);
    this.outline = new Path2D(outline);
  }

  #measure(area) {
    const box = [Infinity, Infinity, -Infinity, -Infinity];
    const end = 2 * this.ringStart[this.firstRing[area + 1]];
    for (let i = 2 * this.ringStart[this.firstRing[area]]; i < end; i++) {
      box[i % 2] = Math.min(box[i % 2], this.xy[i]);
      box[2 + (i % 2)] = Math.max(box[2 + (i % 2)], this.xy[i]);
    }
    this.boxes.set(box, 4 * area);
    this.widths[area] = Math.max(box[2] - box[0], box[3] - box[1]);
  }

  path(area) {
    if (this.paths[area]) return this.paths[area];
    const [path, xy] = [new Path2D(), this.xy];
    for (let ring = this.firstRing[area]; ring < this.firstRing[area + 1]; ring++) {
      const [start, end] = [2 * this.ringStart[ring], 2 * this.ringStart[ring + 1]];
      path.moveTo(xy[start], xy[start + 1]);
      for (let i = start + 2; i < end; i += 2) path.lineTo(xy[i], xy[i + 1]);
    }
    this.paths[area] = path;
    return path;
  }

  /** A point inside an area. */
  anchor(area) {
    const first = 2 * this.ringStart[this.firstRing[area]];
    return [this.xy[first] + this.anchors[2 * area], this.xy[first + 1] + this.anchors[2 * area + 1]];
  }

  boxOf(areas) {
    const box = [Infinity, Infinity, -Infinity, -Infinity];
    for (const area of areas) {
      for (let side = 0; side < 4; side++)
        box[side] = (side < 2 ? Math.min : Math.max)(box[side], this.boxes[4 * area + side]);
    }
    return box;
  }

  /** The areas that may reach into a box, largest first. */
  within([left, top, right, bottom]) {
    const b = this.boxes;
    const meets = (at) => b[at] <= right && b[at + 2] >= left && b[at + 1] <= bottom && b[at + 3] >= top;
    return this.order.filter((area) => meets(4 * area));
  }

  /** The area at a point, or else a speck of an area within `reach` of it. */
  at(x, y, reach) {
    const near = this.within([x - reach, y - reach, x + reach, y + reach]).reverse();
    const inside = near.find((area) => tester.isPointInPath(this.path(area), x, y, "evenodd"));
    return inside ?? near.find((area) => this.widths[area] < 2 * reach) ?? null;
  }

  /** The group that says best where an area is. */
  place(area) {
    return this.regions?.labels[this.regions.codes[area]] ?? "";
  }

  /** A bare code makes a poor heading. */
  heading(area) {
    const name = this.names[area];
    return name === this.ids[area] && /^\d/.test(name) ? say("unnamed", { code: name }) : name;
  }
}

/** A frame says where the grid is on a canvas: {left, top, scale, width, height, margin, areas}. */
/** @type {(frame: any, point: number[]) => number[]} */
export const toPixels = (frame, [x, y]) => [(x - frame.left) * frame.scale, (y - frame.top) * frame.scale];

export const centre = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];

const tester = document.createElement("canvas").getContext("2d");

function starts(lengths) {
  const result = new Int32Array(lengths.length + 1);
  for (const [at, length] of lengths.entries()) result[at + 1] = result[at] + length;
  return result;
}
