// Keeps the view in the query string. Each change of map is a step in the browser's history.

import { showBox } from "./map.js";
import { NAME_PARTS, byIdentity, nearest } from "./series.js";
import { update, view, watch } from "./view.js";

const mapsShown = () => `${nearest(view)?.id} ${view.beside}`;
let written;

/** The series that the address names. If there is none such, the reader is told. */
function readSeries(query, suffix) {
  const parts = NAME_PARTS.filter((part) => query.has(part + suffix));
  if (suffix && !parts.length) return null;
  const name = Object.fromEntries(parts.map((part) => [part, query.get(part + suffix)]));
  const series = nearest(name);
  if (series && parts.some((part) => name[part] && name[part] !== series.name[part])) {
    const label = (part) => view.catalogue.series.find((one) => one.name[part] === name[part])?.labels[part];
    const asked = parts.map((part) => label(part) ?? name[part].slice(0, 60)).join(", ");
    update({ alert: { kind: "absent", asked } });
  }
  return series;
}

/** A setting that cannot be understood is left at its default. */
export function readAddress() {
  const [query, { settings, allowed }] = [new URLSearchParams(location.search), view.catalogue];
  for (const [key, usual] of Object.entries(settings)) {
    const value = query.get(key) ?? usual;
    update({ [key]: allowed[key]?.includes(value) === false ? usual : value });
  }
  update({ alert: history.state?.renewed ? { kind: "renewed" } : null });
  update({ ...readSeries(query, "")?.name, beside: readSeries(query, "2")?.id ?? "" });
  written = mapsShown();
}

export function readPins() {
  const query = new URLSearchParams(location.search);
  const positions = (key) => query.getAll(key).map((id) => view.shapes.ids.indexOf(id));
  const areas = (key) => positions(key).filter((area) => area >= 0);
  const asked = query.getAll("pin")[positions("pin").indexOf(-1)]?.slice(0, 60);
  if (asked && !view.alert) update({ alert: { kind: "lost", asked } });
  const pins = [...new Set(areas("pin"))].slice(0, view.catalogue.scale.pins.length);
  update({ pins, chosen: areas("area")[0] ?? pins.at(-1) ?? null, via: "" });
}

function write() {
  const [query, { ids }] = [new URLSearchParams(), view.shapes];
  for (const [at, series] of [nearest(view), byIdentity(view.beside)].entries())
    for (const part of series ? NAME_PARTS : [])
      if (series.name[part] || series.choices.period[1]) query.set(at ? `${part}2` : part, series.name[part]);
  if (view.catalogue.language) query.set("lang", view.catalogue.language);
  for (const area of view.pins) query.append("pin", ids[area]);
  if (view.chosen !== (view.pins.at(-1) ?? null)) query.set("area", ids[view.chosen]);
  for (const [key, usual] of Object.entries(view.catalogue.settings))
    if (view[key] !== usual) query.set(key, view[key]);
  const address = `?${query.toString().replaceAll("%2C", ",").replaceAll("%3A", ":")}`;
  history[written === mapsShown() ? "replaceState" : "pushState"](null, "", address);
  written = mapsShown();
}

/** The whole page is loaded again in that language, with the same view. */
export function speak(language) {
  write();
  const query = new URLSearchParams(location.search);
  query.set("lang", language);
  location.search = query.toString();
}

export function keepAddress() {
  let timer; // browsers refuse very frequent changes
  watch([...NAME_PARTS, "beside", "pins", "chosen", ...Object.keys(view.catalogue.settings)], () => {
    clearTimeout(timer);
    if (written === mapsShown()) timer = setTimeout(write, 100);
    else write();
  });
  addEventListener("popstate", () => {
    readAddress();
    readPins();
    showBox();
  });
}
