// The search box: a combobox over `find.js`. `cards.matches` draws its list.

import { visit } from "./actions.js";
import { announce, byId } from "./dom.js";
import { retry } from "./files.js";
import { bestMatches, searchFile } from "./find.js";
import { update, view, watch } from "./view.js";
import { say } from "./words.js";

let entered = null; // the text for which Enter was pressed before there was anything to search

function option({ area, place }, at, all) {
  const [name, id] = [view.shapes.names[area], view.shapes.ids[area]];
  const [other, shared] = [place && place !== name, all.filter((match) => match.place === place).length > 1];
  const detail = other ? say("in", { area: name }) : id !== name && say("code", { code: id });
  const details = [detail, view.shapes.place(area)].filter(Boolean).join(" · ");
  return {
    at,
    area,
    name: place || name,
    details,
    via: other ? say(shared ? "partly" : "inside", { place }) : "",
  };
}

export function search() {
  const [input, { state }] = [byId("query"), searchFile()];
  const query = input.value.trim();
  const matches = query && state === "ready" ? bestMatches(query).map(option) : [];
  update({ matches, active: 0, searchState: state, searching: query && document.activeElement === input });
  if (query && state === "ready") announce(say("found", { count: matches.length }));
  if (entered === input.value && matches.length) go(0);
}

export function go(at) {
  visit(view.matches[at].area, view.matches[at].via);
  [byId("query").value, entered] = ["", null];
  update({ matches: [], searching: false });
  if (matchMedia("(pointer: coarse)").matches) byId("query").blur(); // the keyboard would cover the result
}

export function mountSearch() {
  const input = byId("query");
  watch(["arrivals"], () => view.searchState === "loading" && search());
  input.addEventListener("focus", () => [view.searchState === "unreachable" && retry(), search()]);
  input.addEventListener("blur", () => update({ searching: false }));
  byId("matches").addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the box
  input.addEventListener("keydown", (event) => {
    const [step, count] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], view.matches.length];
    entered = event.key === "Enter" && view.searchState === "loading" ? input.value : null;
    if (event.key === "Escape") update({ searching: false });
    else if (event.key === "Enter" && count) go(view.active);
    else if (step && count) {
      event.preventDefault();
      update({ active: (view.active + step + count) % count, searching: true });
    }
  });
}
