// Small helpers for the page. Text only ever goes in as text nodes.

/** @returns {any} */
export const byId = (id) => document.getElementById(id);

/** @returns {any} */
export const el = (tag, properties = {}) => Object.assign(document.createElement(tag), properties);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const announce = (textContent) => Object.assign(byId("announcer"), { textContent });

/** Clear a canvas, size it in CSS pixels, and return a context that draws in those pixels. */
export function freshContext(canvas, width, height, density = Math.min(devicePixelRatio, 2)) {
  const context = canvas.getContext("2d");
  const [across, down] = [width, height].map((length) => Math.max(1, Math.round(length * density)));
  if (canvas.width === across && canvas.height === down) {
    context.resetTransform();
    context.clearRect(0, 0, across, down);
  } else Object.assign(canvas, { width: across, height: down });
  context.setTransform(density, 0, 0, density, 0, 0);
  return context;
}

export function disc(context, x, y, radius, colour) {
  context.fillStyle = colour;
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

export const font = (size, weight = 400) =>
  `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;

/** Text is centred on the point, unless the style says otherwise. */
export const write = (context, text, x, y, style) =>
  Object.assign(context, { textAlign: "center", textBaseline: "middle" }, style).fillText(text, x, y);

/** The topmost of these markers that a point is on, or -1. */
export const markerAt = (markers, x, y) =>
  markers.findLastIndex((at) => at && Math.hypot(at.x - x, at.y - y) <= 10);

/** A pinned area's numbered marker, the same on the map and the V-plot. */
export function pinMarker(context, x, y, number, colour) {
  disc(context, x, y, 9.5, "white");
  disc(context, x, y, 8, colour);
  write(context, number, x, y + 0.5, { fillStyle: "white", font: font(11, 700) });
}
