// The maps. This is the only module that knows of Leaflet, which does the panning, zooming and tiles.

import { circleAt, sizesOf } from "./circles.js";
import { announce, clamp, el, freshContext, markerAt } from "./dom.js";
import { paintFills, paintLines, paintMarks, pinMarkers } from "./paint.js";
import { pointAt } from "./pointer.js";
import { brief, spoken } from "./series.js";
import { centre, toPixels } from "./shapes.js";
import { togglePin, update, view, watch } from "./view.js";
import { say } from "./words.js";

const MARGIN = 80; // pixels drawn beyond each edge, so that a short drag shows no gap
const PADDING = 12;

export const maps = [];

/** @param {number[]} point */
const toLatLng = ([x, y]) => {
  const { origin, unit } = view.shapes;
  return L.CRS.EPSG3857.pointToLatLng(L.point(origin[0] + x * unit, origin[1] + y * unit), 0);
};

const toGrid = (latLng) => {
  const [{ origin, unit }, { x, y }] = [view.shapes, L.CRS.EPSG3857.latLngToPoint(L.latLng(latLng), 0)];
  return [(x - origin[0]) / unit, (y - origin[1]) / unit];
};

class AreaMap {
  /** `key` is "first" or "second": the series in the view that this map shows. */
  constructor(leaflet, key) {
    this.leaflet = leaflet;
    this.key = key;
    this.container = leaflet.getContainer();
    this.canvases = { fills: el("canvas", { className: "fills" }), lines: el("canvas"), marks: el("canvas") };
    const sheet = el("div", { className: "sheet" });
    sheet.append(...Object.values(this.canvases));
    this.overlay = L.svgOverlay(sheet, leaflet.getBounds()).addTo(leaflet);
    this.label = this.container.querySelector(".hover-label");
    this.container.setAttribute("role", "application");
    this.container.setAttribute("aria-label", `${say(key)}. ${say("keys")}`);
    Object.assign(leaflet.zoomControl.options, { zoomInTitle: say("zoomIn"), zoomOutTitle: say("zoomOut") });
    leaflet.zoomControl.setPosition(view.shapes.corner); // which draws it again, with those titles
    leaflet.on("move", () => this.#lead({ animate: false }));
    leaflet.on("moveend", () => this.following || this.#settle());
    leaflet.on("mousemove", ({ latlng, containerPoint }) => this.#point(latlng, containerPoint));
    leaflet.on("mouseout dragstart", () => this.#point(null));
    leaflet.on("click", ({ latlng, originalEvent }) => this.#choose(latlng, originalEvent));
    leaflet.on("dblclick", () => update(this.before?.[0] ?? {})); // it zooms, so its clicks are taken back
    leaflet.on("keydown keyup", ({ originalEvent }) => this.#key(originalEvent));
    leaflet.on("mousedown", () => this.container.classList.remove("steered"));
    this.container.addEventListener("blur", () => {
      this.container.classList.remove("steered");
      this.#point(null);
    });
  }

  get series() {
    return view[this.key];
  }

  /** Whether the keyboard is in use, so that the cross in the middle stands in for the pointer. */
  get steered() {
    return this.container.classList.contains("steered");
  }

  get visible() {
    return this.container.clientWidth > 0;
  }

  /** The zoom at which a box on the grid fills the map. @param {number[]} box */
  #zoomFor([left, top, right, bottom], padding) {
    const { x, y } = this.leaflet.getSize();
    const scale = Math.min((x - 2 * padding) / (right - left), (y - 2 * padding) / (bottom - top));
    return Math.log2(scale / view.shapes.unit);
  }

  show(box, padding = PADDING) {
    this.leaflet.setView(toLatLng(centre(box)), this.#zoomFor(box, padding), { reset: true });
  }

  measure() {
    this.following = true;
    this.leaflet.invalidateSize({ animate: false });
    this.following = false;
    this.wholeZoom = this.#zoomFor(view.shapes.extent, PADDING);
    this.leaflet.options.minZoom = this.wholeZoom - 0.5;
    this.leaflet.options.maxZoom = Math.log2(6 / view.shapes.unit);
  }

  /** Move the other map with this one. It is redrawn only when this one settles. */
  #lead(options) {
    if (this.following) return;
    for (const other of maps.filter((map) => map !== this && map.visible)) {
      other.following = true;
      other.leaflet.setView(this.leaflet.getCenter(), this.leaflet.getZoom(), options);
      other.following = false;
    }
  }

  #settle() {
    this.#lead({ reset: true });
    for (const map of maps) map.redraw();
    const { extent, unit } = view.shapes;
    const [x, y] = toGrid(this.leaflet.getCenter());
    const adrift = Math.hypot(x - centre(extent)[0], y - centre(extent)[1]) * this.frame.scale;
    const whole = adrift < 3 && Math.abs(this.leaflet.getZoom() - this.wholeZoom) < 0.01;
    const digits = clamp(Math.ceil(-Math.log10(unit / this.frame.scale)) + 1, 0, 9);
    const sides = this.leaflet.getBounds().toBBoxString().split(",");
    update({ box: whole ? "" : sides.map((side) => Number(side).toFixed(digits)).join(",") });
    if (this.steered) this.#point(this.leaflet.getCenter(), this.leaflet.getSize().divideBy(2));
  }

  /** What is on screen, with `margin` pixels more on each side. */
  frameWith(margin) {
    const { x, y } = this.leaflet.getSize();
    const [left, top] = toGrid(this.leaflet.containerPointToLatLng([-margin, -margin]));
    const scale = view.shapes.unit * 2 ** this.leaflet.getZoom();
    const [width, height] = [x + 2 * margin, y + 2 * margin];
    const areas = view.shapes.within([left, top, left + width / scale, top + height / scale]);
    return { left, top, scale, width, height, margin, areas };
  }

  redraw() {
    this.frame = this.visible ? this.frameWith(MARGIN) : null;
    if (!this.frame) return;
    const corners = [L.point(-MARGIN, -MARGIN), this.leaflet.getSize().add([MARGIN, MARGIN])];
    this.overlay.setBounds(L.latLngBounds(corners.map((at) => this.leaflet.containerPointToLatLng(at))));
    this.drawFills(true);
    this.drawMarks();
  }

  #context(layer) {
    return freshContext(this.canvases[layer], this.frame.width, this.frame.height);
  }

  drawFills(withLines = false) {
    const [frame, data] = [this.frame, this.series?.data];
    if (!frame) return;
    paintFills(this.canvases.fills, frame, data);
    if (withLines || frame.circles || sizesOf(data)) paintLines(this.#context("lines"), frame, data);
  }

  drawMarks() {
    if (!this.frame) return;
    paintMarks(this.#context("marks"), this.frame, view.hover);
    this.drawLabel();
  }

  drawLabel() {
    const { label, frame } = this;
    label.hidden = !frame || view.hover === null || !this.series?.data;
    if (label.hidden) return;
    const anchor = toPixels(frame, view.shapes.anchor(view.hover)).map((place) => place - MARGIN);
    const [x, y] = this.pointer ? [this.pointer.x, this.pointer.y] : anchor;
    const size = this.leaflet.getSize();
    label.hidden = x < 0 || y < 0 || x > size.x || y > size.y;
    label.replaceChildren(
      el("b", { textContent: view.shapes.heading(view.hover) }),
      brief(this.series, view.hover),
    );
    const left = clamp(x - label.offsetWidth / 2, 4, size.x - label.offsetWidth - 4);
    label.style.translate = `${left}px ${y > label.offsetHeight + 30 ? y - label.offsetHeight - 26 : y + 22}px`;
  }

  #areaAt(latLng) {
    const [x, y] = toPixels(this.frame, toGrid(latLng));
    const marked = view.pins[markerAt(pinMarkers(this.frame), x, y)];
    return marked ?? circleAt(this.frame, x, y) ?? view.shapes.at(...toGrid(latLng), 3 / this.frame.scale);
  }

  #point(latLng, pointer = null) {
    const area = latLng && this.frame && this.#areaAt(latLng);
    this.pointer = pointer;
    if (area === view.hover) return this.drawLabel();
    if (!this.steered) return pointAt(area);
    update({ hover: area });
    if (area !== null && view.first?.data) announce(spoken(area));
  }

  #choose(latLng, event) {
    const area = this.#areaAt(latLng);
    const { pins, chosen, via } = view;
    this.before = [this.before?.[1], { pins, chosen, via }];
    if (area !== null) togglePin(area);
    if (event.pointerType === "touch") this.#point(null); // a finger never leaves as a mouse does
  }

  #key(event) {
    if (event.target !== this.container || !/^(Arrow|Tab|Enter|[-+=]$)/.test(event.key)) return;
    this.container.classList.add("steered");
    if (event.type === "keydown" && event.key === "Enter") this.#choose(this.leaflet.getCenter(), event);
  }
}

/** The view's box on the grid, if it is a sound one that has some of the map in it. */
function wantedBox() {
  const [west, south, east, north] = view.box.split(",").map(Number);
  if (!(west < east && south < north && [west, south, east, north].every((side) => Math.abs(side) < 720)))
    return null;
  const box = [...toGrid([north, west]), ...toGrid([south, east])];
  return view.shapes.within(box).length ? box : null;
}

export const zoomTo = (box) => maps[0].show(box);

export function showBox() {
  const box = wantedBox();
  maps[0].show(box ?? view.shapes.extent, box ? 0 : PADDING);
}

/** Show an area with its neighbours around it. */
export function zoomToArea(area) {
  const [[left, top, right, bottom], whole] = [view.shapes.boxOf([area]), view.shapes.extent];
  const around = 1.5 * view.shapes.widths[area] + 20;
  const box = [left - around, top - around, right + around, bottom + around];
  zoomTo(box.map((side, index) => (index < 2 ? Math.max : Math.min)(side, whole[index])));
}

export function mountMaps(leaflets) {
  const inside = (key) => leaflets.find((leaflet) => leaflet.getContainer().closest(`#${key}-map`));
  maps.push(...["first", "second"].map((key) => new AreaMap(inside(key), key)));
  let sizes = "";
  const fit = () => {
    const now = maps.map(({ container }) => [container.clientWidth, container.clientHeight]).join();
    if (now === sizes || !maps[0].visible) return;
    const opening = !sizes;
    sizes = now;
    for (const map of maps) if (map.visible) map.measure();
    if (opening || !wantedBox()) showBox();
    else maps[0].leaflet.fire("moveend");
  };
  const observer = new ResizeObserver(fit);
  for (const map of maps) {
    watch(["first", map.key, "show", "pair", "shading", "selection"], () => map.drawFills());
    watch(["hover", "pins", "chosen"], () => map.drawMarks());
    watch([map.key], () => map.drawLabel());
    observer.observe(map.container);
  }
}
