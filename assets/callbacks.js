// The functions that `callbacks.py` names, and how Dash's components follow the view.

import { act } from "./actions.js";
import { byId, el } from "./dom.js";
import { facts } from "./facts.js";
import { checkEdition } from "./files.js";
import { fill } from "./fill.js";
import { NAME_PARTS } from "./series.js";
import { view, watch } from "./view.js";
import { waveFigure, wavesOf } from "./wave.js";
import { timeFigure } from "./years.js";

const UNHURRIED_MS = 200; // nothing on the Charts tab waits for the store

let [waiting, timer] = [false, 0]; // for the charts, and for the store

/** Each property's latest value. One that has not changed is not sent, so that Dash does not redraw it. */
const latest = new Map();
const isNews = (key, value) => latest.get(key) !== latest.set(key, JSON.stringify(value)).get(key);

export const callbacks = {
  /** A control that only echoes the value that it was sent, or is emptied as its options change, is ignored. */
  choose() {
    for (const { prop_id: key, value } of dash_clientside.callback_context.triggered) {
      if (isNews(key, value) && value !== null) act(key.replace(/^pick-|\.value$/g, ""), value);
    }
  },

  panel(_, template) {
    const { children } = fill({ children: template }, facts);
    return isNews("panel", children) ? children : dash_clientside.no_update;
  },

  poll: () => void checkEdition(),
};

/** The browser's own menus and inputs. As Dash components, a menu's options would each slow every update. */
function setControl(control, value, news) {
  for (const [name, now] of news)
    if (name === "options") control.replaceChildren(...now.flat().map((o) => new Option(o.label, o.value)));
    else if (name !== "value") control.setAttribute(name, now);
  if (value !== undefined && (news.length || control !== document.activeElement)) control.value = value;
}

function show(templates) {
  for (const [id, template] of Object.entries(templates)) {
    const props = fill(template, facts);
    const news = Object.entries(props).filter(([key, now]) => isNews(`${id}.${key}`, now));
    if (byId(id)?.matches("select, .own")) setControl(byId(id), props.value, news);
    else if (news.length) dash_clientside.set_props(id, Object.fromEntries(news));
  }
}

function drawCharts() {
  waiting = false;
  if (!view.first?.steps) latest.delete("time-graph"); // it is gone, and will come back empty
  if (view.plotly !== "ready" || view.tab !== "charts") return;
  const draw = (id, figure) => isNews(id, figure) && dash_clientside.set_props(id, { figure });
  if (!view.first?.year) draw("wave-graph", waveFigure(byId("wave").clientHeight, view.hover));
  if (view.first?.trend) draw("time-graph", timeFigure(view.hover));
}

function storeView() {
  const keys = [...NAME_PARTS, ...Object.keys(view.catalogue.settings), "pins", "chosen", "arrivals"];
  const data = { first: view.first?.folder, second: view.second?.folder };
  for (const key of keys) data[key] = view[key];
  dash_clientside.set_props("view", { data });
  [view.first, view.second].forEach(wavesOf); // now that the colours are on screen
}

export function followView({ frame, area }) {
  for (const holder of document.querySelectorAll("[data-input]"))
    holder.prepend(el("input", { id: holder.getAttribute("data-input"), className: "own" }));
  watch(null, (changed) => {
    // While areas are pointed at, the card only grows. Over the V-plot it cannot, or the dots would move away.
    const minHeight = view.hover === null ? "" : `${byId("area").offsetHeight}px`;
    Object.assign(byId("area").style, { minHeight, height: byId("side").matches(":hover") ? minHeight : "" });
    show(area);
    if (!waiting) requestAnimationFrame(() => setTimeout(drawCharts)); // once the map's colours are on screen
    waiting = true;
    if (changed.size === 1 && changed.has("hover")) return;
    show(frame);
    clearTimeout(timer);
    timer = setTimeout(storeView, view.tab === "charts" ? UNHURRIED_MS : 0);
  });
}
