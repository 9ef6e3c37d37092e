// What the buttons and controls do. One that names no action here sets the setting of that name.

import { speak } from "./address.js";
import { byId } from "./dom.js";
import { retry } from "./files.js";
import { select } from "./highlight.js";
import { zoomTo, zoomToArea } from "./map.js";
import { rest } from "./pointer.js";
import { saveCsv, saveImage } from "./save.js";
import { go, search } from "./search.js";
import { NAME_PARTS, byIdentity, nearest } from "./series.js";
import { showStep } from "./tour.js";
import { choose, unpin, update, view } from "./view.js";
import { play, showYear } from "./years.js";

/** Go to an area that was asked for by name. */
export function visit(area, via = "") {
  rest();
  choose(area, via);
  zoomToArea(area);
  byId("maps").scrollIntoView({ block: "nearest" });
}

function zoomToSelection() {
  const selection = select(view.listed === "on");
  if (selection?.areas.length) zoomTo(view.shapes.boxOf(selection.areas));
  if (selection) byId("maps").scrollIntoView({ block: "nearest" });
}

const saving = (save) => (kind) => {
  if (view.alert?.kind === "unsaved") update({ alert: null });
  save(kind).catch(() => update({ alert: { kind: "unsaved" } }));
};

const ACTIONS = {
  visit: (area) => visit(Number(area)),
  unpin: (area) => unpin(Number(area)),
  zoom: (at) => at && zoomTo(view.shapes.zooms[at].box),
  compare: () => update({ beside: view.beside ? "" : nearest(view).partner }),
  second: (beside) => update({ beside }),
  clear: () => update({ highlight: "", listed: "" }),
  outline: (highlight) => [update({ highlight }), zoomToSelection()],
  list: (highlight) => update({ highlight, page: "1", ...(highlight && { tab: "table" }) }),
  listed: (listed) => [update({ listed }), listed && zoomToSelection()],
  skip: () => byId("area").focus(),
  tour: showStep,
  image: saving(saveImage),
  csv: saving(saveCsv),
  retry,
  play,
  lang: speak,
  year: showYear,
  slide: (at) => showYear(view.first.steps[at] ?? ""),
  search,
  match: go,
  /** The reader's sex and period stay, unless they would lead to another series. */
  open(id) {
    for (const part of ["cancer", "measure", "period", "sex"])
      if (nearest(view).id !== id) update({ [part]: byIdentity(id).name[part] });
  },
};

export function act(name, value) {
  if (name !== "page" && !Object.hasOwn(ACTIONS, name) && name !== "shading") update({ page: "1" });
  if (name === "tab") update({ sort: "" });
  if (NAME_PARTS.includes(name)) retry();
  if (Object.hasOwn(ACTIONS, name)) ACTIONS[name](value);
  else update({ [name]: value });
}

function stepThroughTabs(event) {
  const tabs = [...byId("tabs").children];
  const at = tabs.indexOf(event.target);
  const next = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  tabs.at(next).focus();
  tabs.at(next).click();
}

export function obeyButtons() {
  const identity = ({ dataset, value }) => `${dataset.action} ${dataset.key ?? value}`;
  const on = (event, listener) => byId("atlas").addEventListener(event, ({ target }) => listener(target));
  let last = null; // Dash replaces a part's elements, so the focus is put back on the same button
  on("focusin", (target) => {
    last = target.dataset.action && { holder: target.parentElement.closest("[id]"), was: identity(target) };
  });
  on("change", (menu) => menu.matches("select") && act(menu.name, menu.value));
  on("input", ({ dataset, value }) => dataset.action && act(dataset.action, value));
  on("click", (target) => {
    const button = target.closest("[data-action]");
    if (!target.closest("#download summary")) byId("download").open = false;
    if (button) act(button.dataset.action, button.value);
    else last = null;
  });
  new MutationObserver(() => {
    if (!last || document.activeElement !== document.body) return;
    const buttons = [...last.holder.querySelectorAll("[data-action]:enabled")];
    const again = buttons.find((one) => identity(one) === last.was) ?? buttons.at(-1);
    again?.focus({ preventScroll: true });
  }).observe(byId("atlas"), { childList: true, subtree: true });
  byId("tabs").addEventListener("keydown", stepThroughTabs);
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    byId("download").open = false;
    update({ hover: null });
    if (view.step) showStep("");
  });
}
