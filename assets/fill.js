// Fills the gaps of `templates.py`, giving Dash components.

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
  using: ({ name, content, arguments: given }, values) =>
    fill(
      content,
      within(
        values,
        SOURCES[name](given, (template, more) => fill(template, within(values, more))),
      ),
    ),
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
  if (Array.isArray(filled.children)) filled.children = filled.children.flat(Infinity); // Dash takes no nesting
  return filled;
}
