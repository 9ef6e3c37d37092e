// The search box: a combobox over `find.js`.

import { visit } from "./actions.js";
import { announce, byId, el } from "./dom.js";
import { retry } from "./files.js";
import { bestMatches, searchFile } from "./find.js";
import { view, watch } from "./view.js";
import { say } from "./words.js";

export function mountSearch() {
  const list = el("ul", { id: "matches", role: "listbox", "aria-label": say("matches"), hidden: "" });
  const input = el("input", {
    type: "search",
    role: "combobox",
    placeholder: say("searchHint"),
    "aria-label": say("search"),
    "aria-controls": list.id,
    "aria-expanded": "false",
    "aria-autocomplete": "list",
    autocomplete: "off",
    spellcheck: "false",
  });
  let [matches, active, state, entered] = [[], 0, "", false];

  function open(shown) {
    list.hidden = !shown;
    input.setAttribute("aria-expanded", shown);
    for (const [at, item] of [...list.children].entries())
      item.setAttribute("aria-selected", at === active && matches.length > 0);
    if (shown && matches.length) input.setAttribute("aria-activedescendant", `match-${active}`);
    else input.removeAttribute("aria-activedescendant");
  }

  function go({ area, place }) {
    const shared = matches.filter((match) => match.place === place).length > 1;
    [input.value, matches] = ["", []];
    open(false);
    if (matchMedia("(pointer: coarse)").matches) input.blur(); // the keyboard would cover the result
    const via = place && place !== view.shapes.names[area];
    visit(area, via ? say(shared ? "partly" : "inside", { place }) : "");
  }

  function option(match, at) {
    const [name, id] = [view.shapes.names[match.area], view.shapes.ids[match.area]];
    const detail =
      match.place && match.place !== name
        ? say("in", { area: name })
        : id !== name && say("code", { code: id });
    const details = el("small", {}, [detail, view.shapes.place(match.area)].filter(Boolean).join(" · "));
    return el(
      "li",
      { id: `match-${at}`, role: "option", onclick: () => go(match) },
      match.place || name,
      details,
    );
  }

  function search() {
    const query = input.value.trim();
    state = searchFile().state;
    [matches, active] = [query && state === "ready" ? bestMatches(query) : [], 0];
    const nothing = el("li", { role: "option", "aria-disabled": "true" }, say(state));
    list.replaceChildren(...(matches.length ? matches.map(option) : [nothing]));
    if (query && state === "ready") announce(say("found", { count: matches.length }));
    open(Boolean(query) && document.activeElement === input);
    if (entered && matches.length) go(matches[0]);
  }

  watch(["arrivals"], () => state === "loading" && search());
  input.addEventListener("focus", () => [state === "unreachable" && retry(), search()]);
  input.addEventListener("input", () => {
    entered = false;
    search();
  });
  input.addEventListener("blur", () => open(false));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the box
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    entered = event.key === "Enter" && state === "loading";
    if (event.key === "Escape") open(false);
    else if (event.key === "Enter" && matches.length) go(matches[active]);
    else if (step && matches.length) {
      event.preventDefault();
      active = (active + step + matches.length) % matches.length;
      open(true);
    }
  });
  byId("search").append(input, list);
}
