// Fills the gaps of `templates.py`, giving Dash components and plotly figures.

import { SOURCES } from "./panels.js";

const look = (values, name) => name.split(".").reduce((value, part) => value?.[part], values);
const within = (values, more) => Object.create(values, Object.getOwnPropertyDescriptors(more));

const GAPS = {
  when: ({ name, cases, otherwise }, values) =>
    fill(Object.hasOwn(cases, look(values, name)) ? cases[look(values, name)] : otherwise, values),
  given: ({ name, yes, otherwise }, values) => fill(look(values, name) ? yes : otherwise, values),
  same: ({ name, value, yes, otherwise }, values) =>
    fill(look(values, name) === fill(value, values) ? yes : otherwise, values),
  each: ({ name, row }, values) => (look(values, name) ?? []).map((one) => fill(row, within(values, one))),
  using({ name, content, arguments: given }, values) {
    const fillWith = (template, more) => fill(template, within(values, more));
    return fillWith(content, SOURCES[name](given, fillWith));
  },
};

export function fill(template, values) {
  if (typeof template === "string") {
    const parts = template.split("\0").map((part, at) => (at % 2 ? look(values, part) : part));
    return parts.length === 3 && !parts[0] && !parts[2] ? (parts[1] ?? null) : parts.join("");
  }
  if (template === null || typeof template !== "object") return template;
  if (Array.isArray(template)) return template.map((part) => fill(part, values));
  if (template.gap) return GAPS[template.gap](template, values);
  const filled = Object.fromEntries(Object.entries(template).map(([key, part]) => [key, fill(part, values)]));
  for (const key of ["children", "data"]) // neither Dash nor plotly takes nested lists
    if (Array.isArray(filled[key])) filled[key] = filled[key].flat(Infinity);
  return filled;
}
