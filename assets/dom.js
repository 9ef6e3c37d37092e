// Small helpers for the page. Text only ever goes in as text nodes.

/** @returns {any} */
export const byId = (id) => document.getElementById(id);

/** @returns {any} */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null) element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

/** plotly reads tags in its labels, and a name must stay text. */
export const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const hoverLabel = (title, lines) => [`<b>${plain(title)}</b>`, ...lines.map(plain)].join("<br>");

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function announce(text) {
  byId("announcer").textContent = text;
}

/** Clear a canvas, size it in CSS pixels, and return a context that draws in those pixels. */
export function freshContext(canvas, width, height, density = Math.min(devicePixelRatio, 2)) {
  const context = canvas.getContext("2d");
  const [across, down] = [width, height].map((length) => Math.max(1, Math.round(length * density)));
  if (canvas.width === across && canvas.height === down) {
    context.resetTransform();
    context.clearRect(0, 0, across, down);
  } else {
    Object.assign(canvas, { width: across, height: down });
  }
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

/** The topmost of these markers that a point is on, or -1. */
export const markerAt = (markers, x, y) =>
  markers.findLastIndex((at) => at && Math.hypot(at.x - x, at.y - y) <= 10);

/** A pinned area's numbered marker, the same on the map and the V-plot. */
export function pinMarker(context, x, y, number, colour) {
  disc(context, x, y, 9.5, "white");
  disc(context, x, y, 8, colour);
  Object.assign(context, {
    fillStyle: "white",
    font: font(11, 700),
    textAlign: "center",
    textBaseline: "middle",
  });
  context.fillText(number, x, y + 0.5);
}
