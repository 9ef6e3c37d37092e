// The cancer, measure, sex and period controls. One with a single choice is not shown.

import { button, byId, el } from "./dom.js";
import { NAME_PARTS, nearest } from "./series.js";
import { update, view, watch } from "./view.js";

const TITLES = { cancer: "Cancer", measure: "Measure", sex: "Sex", period: "Period" };
const SEXES = ["male", "female", "persons"];

const choose = (part, value) => update({ name: { ...view.name, [part]: value } });

/** A part's values and labels, among the series that agree with `current` on the parts before it. */
function choices(part, current) {
  const earlier = NAME_PARTS.slice(0, NAME_PARTS.indexOf(part));
  const open = view.catalogue.series.filter(({ name }) =>
    earlier.every((other) => name[other] === current.name[other]),
  );
  const labels = [
    ...new Map(open.map((series) => [series.name[part], series.labels[part] || "Whole period"])),
  ];
  if (part === "cancer") return labels;
  const order = [...view.catalogue.measures, ...SEXES];
  return labels.sort(([a], [b]) => order.indexOf(a) - order.indexOf(b) || a.localeCompare(b));
}

function menu(part) {
  const select = el("select", { id: `pick-${part}`, onchange: () => choose(part, select.value) });
  return {
    element: el("div", { class: "picker" }, el("label", { for: select.id }, TITLES[part]), select),
    fill: (options) =>
      select.replaceChildren(...options.map(([value, label]) => el("option", { value }, label))),
    show: (value) => (select.value = value),
  };
}

function switcher(part) {
  const group = el("div", {
    id: `pick-${part}`,
    class: "switcher",
    role: "group",
    "aria-label": TITLES[part],
  });
  const option = ([value, label]) => button({ value, onclick: () => choose(part, value) }, label);
  return {
    element: el("div", { class: "picker" }, group),
    fill: (options) => group.replaceChildren(...options.map(option)),
    show: (value) =>
      [...group.children].forEach((one) => one.setAttribute("aria-pressed", one.value === value)),
  };
}

function drawProgress() {
  const all = view.catalogue.series;
  const done = all.filter((series) => series.status !== "pending").length;
  byId("progress").textContent = done < all.length ? `Fitting maps: ${done} of ${all.length} done` : "";
}

export function mountPickers() {
  for (const part of NAME_PARTS) {
    const control = (part === "cancer" || part === "period" ? menu : switcher)(part);
    byId("pickers").append(control.element);
    let filled;
    watch(["name", "catalogue"], () => {
      const current = nearest(view.name);
      const options = current ? choices(part, current) : [];
      control.element.hidden = options.length < 2;
      if (filled !== (filled = JSON.stringify(options))) control.fill(options); // refilling would lose the focus
      control.show(current?.name[part]);
    });
  }
  watch(["catalogue"], drawProgress);
}
