// Which pixels each area covers, worked out once for each position of the map. New colours are then a few
// memory writes for each area, where filling thousands of canvas paths again takes ten times as long.

export const DENSITY = 2; // pixels to each CSS pixel: the browser's scaling down smooths the edges
const SPECK = 3; // pixels: a smaller area is drawn as a square of this size, so that none vanishes

/** `runs` holds an area, a first pixel and an end pixel for each horizontal run, in the order of drawing. */
export function findRuns(shapes, frame) {
  const [width, height] = [frame.width, frame.height].map((length) => Math.round(length * DENSITY));
  const { xy, boxes, firstRing, ringStart } = shapes;
  const scale = frame.scale * DENSITY;
  const across = (x) => (x - frame.left) * scale - 0.5; // a whole number is a pixel's centre
  const down = (y) => (y - frame.top) * scale - 0.5;
  const column = (x) => Math.min(Math.max(Math.ceil(x), 0), width);
  const row = (y) => Math.min(Math.max(Math.ceil(y), 0), height);
  const crossings = new Uint8Array((width + 1) * height); // 1 where an odd number of edges lie just before
  const runs = [];

  function markEdges(area) {
    for (let ring = firstRing[area]; ring < firstRing[area + 1]; ring++) {
      for (let i = 2 * ringStart[ring]; i < 2 * ringStart[ring + 1] - 2; i += 2) {
        // From top to bottom, so that both areas on a border round it the same way.
        const a = xy[i + 1] < xy[i + 3] ? i : i + 2;
        const b = 2 * i + 2 - a;
        const top = down(xy[a + 1]);
        const slope = (xy[b] - xy[a]) / (xy[b + 1] - xy[a + 1]);
        for (let y = row(top), end = row(down(xy[b + 1])); y < end; y++) {
          crossings[y * (width + 1) + column(across(xy[a]) + (y - top) * slope)] ^= 1;
        }
      }
    }
  }

  function collectRuns(area) {
    const left = Math.max(column(across(boxes[4 * area])) - 1, 0);
    const right = Math.min(column(across(boxes[4 * area + 2])) + 1, width);
    for (let y = row(down(boxes[4 * area + 1])), end = row(down(boxes[4 * area + 3])); y < end; y++) {
      for (let x = left, start = -1, offset = y * (width + 1); x <= right; x++) {
        if (!crossings[offset + x]) continue;
        crossings[offset + x] = 0;
        if (start >= 0) runs.push(area, y * width + start, y * width + x);
        start = start < 0 ? x : -1;
      }
    }
  }

  function addSpeck(area) {
    const [x, y] = shapes.anchor(area);
    const [left, top] = [across(x) - SPECK / 2, down(y) - SPECK / 2];
    for (let line = row(top); line < row(top + SPECK); line++) {
      runs.push(area, line * width + column(left), line * width + column(left + SPECK));
    }
  }

  for (const area of frame.areas) {
    const before = runs.length;
    if (shapes.widths[area] * scale > SPECK) {
      markEdges(area);
      collectRuns(area);
    }
    if (runs.length === before) addSpeck(area);
  }
  return { runs: Int32Array.from(runs), image: new ImageData(width, height) };
}
