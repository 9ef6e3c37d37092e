// What surrounds the maps: their headings and messages, the zoom buttons, the shading switch and the legend.

import { button, byId, count, el } from "./dom.js";
import { parseHighlight } from "./highlight.js";
import { zoomTo } from "./map.js";
import { hatchedPatch } from "./paint.js";
import { NO_ESTIMATE, nearest, title } from "./series.js";
import { update, view, watch } from "./view.js";

const MOST_BUTTONS = 11;
const LONGEST_BUTTON = 14; // letters

export const shadingNote = () =>
  view.shading ? "Uncertain areas fade towards yellow." : "Uncertain areas are in full colour too.";

/** The legend's two ends. Maps of different measures share the plain ones. */
export function legendEnds(...series) {
  const ends = series.filter(Boolean).map((one) => one.ends);
  return ends.length && ends.every(([lower]) => lower === ends[0][0]) ? ends[0] : ["Lower", "Higher"];
}

function drawLegend() {
  const { scale, average, verdicts } = view.catalogue;
  const [lower, higher] = legendEnds(view.first, view.second);
  const row = (kind, texts) => el("div", { class: kind }, ...texts.map((text) => el("span", {}, text)));
  byId("legend").replaceChildren(
    el(
      "div",
      { class: "scale" },
      row("ends", [lower, average, higher]),
      el("div", { class: "ramp", style: `background: linear-gradient(to right, ${scale.stops.join()})` }),
      row("ticks", scale.ticks),
    ),
    el("div", { class: "no-estimate" }, hatchedPatch(20, 12), verdicts[NO_ESTIMATE].label),
  );
}

/** The outlined groups stand in for zoom presets where the atlas names none. */
function presets() {
  const { shapes } = view;
  const grouping = shapes.groupings.find(({ name }) => name === shapes.outlined);
  if (shapes.presets.length || !grouping) return shapes.presets;
  return grouping.labels.map((name, group) => ({
    name,
    box: shapes.boxOf(shapes.order.filter((area) => grouping.codes[area] === group)),
  }));
}

/** Both buttons and a menu: the style sheet shows whichever fits. */
function mountPresets() {
  const places = [{ name: "Whole map", box: view.shapes.extent }, ...presets()];
  const onchange = ({ target }) => zoomTo(places[target.selectedIndex - 1].box);
  const options = [
    el("option", { disabled: "", selected: "" }, "Zoom to…"),
    ...places.map(({ name }) => el("option", {}, name)),
  ];
  const menu = el(
    "select",
    { "aria-label": "Zoom to", onchange, onblur: () => (menu.selectedIndex = 0) },
    ...options,
  );
  const buttons = places.map(({ name, box }) => button({ class: "chip", onclick: () => zoomTo(box) }, name));
  if (places.length === 1)
    return byId("presets").append(
      button({ class: "tool", onclick: () => zoomTo(places[0].box) }, places[0].name),
    );
  byId("presets").append(menu, el("div", { class: "chips" }, ...buttons));
  const fits = places.length <= MOST_BUTTONS && places.every(({ name }) => name.length <= LONGEST_BUTTON);
  byId("map-section").classList.toggle("with-buttons", fits);
}

function mountSecondPicker() {
  const byIdentity = (id) => view.catalogue.series.find((series) => series.id === id);
  const picker = el("select", {
    "aria-label": "Second map",
    onchange: () => update({ name2: byIdentity(picker.value).name }),
  });
  picker.append(...view.catalogue.series.map((series) => el("option", { value: series.id }, title(series))));
  byId("second-map").querySelector(".map-heading").append(picker);
  watch(["second"], () => {
    byId("second-map").hidden = !view.second;
    byId("atlas").classList.toggle("comparing", Boolean(view.second));
    byId("compare").textContent = view.second ? "Stop comparing" : "Compare maps";
    if (view.second) picker.value = view.second.id;
  });
}

/** The other measure of the same cancer is the likeliest comparison. */
function partner() {
  const { id, name } = view.first;
  const others = view.catalogue.series.filter((series) => series.id !== id);
  const twin = nearest({ ...name, measure: view.catalogue.measures.find((code) => code !== name.measure) });
  const cousin = others.find((series) => series.url && series.name.sex === name.sex);
  return (twin.id !== id && twin.url ? twin : (cousin ?? others[0])).name;
}

function drawOverlay(key) {
  const parts = [];
  const message = key === "first" && !view.first ? "There are no maps in this atlas." : view[key]?.message;
  if (message) parts.push(el("p", { class: "message", role: "status" }, message));
  if (view[key]?.data?.remark) parts.push(el("p", { class: "remark" }, view[key].data.remark));
  if (key === "first" && view.mask && !message) {
    const words = `${parseHighlight(view.highlight)?.words}: ${count(
      view.mask.reduce((sum, one) => sum + one, 0),
      "area",
    )}`;
    parts.push(
      button(
        { class: "highlighted", onclick: () => update({ highlight: "" }) },
        el("span", {}, words),
        el("b", {}, "Clear"),
      ),
    );
  }
  byId(`${key}-map`)
    .querySelector(".map-overlay")
    .replaceChildren(...parts);
}

export function mountMapFrame() {
  mountPresets();
  mountSecondPicker();
  byId("compare").hidden = view.catalogue.series.length < 2;
  byId("compare").addEventListener("click", () => update({ name2: view.name2 ? null : partner() }));
  byId("shading").addEventListener("click", () => update({ shading: !view.shading }));
  watch(["shading"], () => {
    byId("shading").setAttribute("aria-checked", view.shading);
    byId("shading-note").textContent = shadingNote();
  });
  watch(["first", "second"], drawLegend);
  watch(["first"], () => {
    if (!view.first) return;
    const heading = el(
      "h2",
      { title: title(view.first) },
      el("b", {}, `${view.first.labels.cancer}:`),
      ` ${view.first.subtitle}`,
    );
    byId("first-map").querySelector(".map-heading").replaceChildren(heading);
    document.title = `${title(view.first)} | ${view.catalogue.title}`;
  });
  for (const key of ["first", "second"]) watch([key, "mask"], () => drawOverlay(key));
}
