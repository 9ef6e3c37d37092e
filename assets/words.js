// Texts and numbers in the reader's language. The texts are those of `texts.py`.

import { view } from "./view.js";

const formats = new Map();

/** plotly reads tags in its labels, and a name must stay text. */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** @param {Intl.NumberFormatOptions} options */
export function number(value, options = {}) {
  const key = JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat(view.catalogue.locale, options));
  return formats.get(key).format(value).replace("-", "−");
}

export const ratio = (value) => number(value, { minimumFractionDigits: 2, maximumFractionDigits: 2 });

/**
 * A text with a `count` has a form for each plural category.
 * @param {Record<string, any>} gaps
 */
export function say(key, gaps = {}) {
  const { texts, locale } = view.catalogue;
  const form = "count" in gaps && new Intl.PluralRules(locale).select(gaps.count);
  const text = form ? (texts[key][form] ?? texts[key].other) : texts[key];
  return text.replace(/\{(\w+)\}/g, (_, name) => (name === "count" ? number(gaps.count) : gaps[name]));
}

/** A chart's mouse-over, for the percentiles 10, 20, 50, 80 and 90. */
export function hoverText(title, { ratio: kind, approximate }, percentiles) {
  const [p10, p20, p50, p80, p90] = percentiles.map(ratio);
  const text = say(approximate ? "roughIntervals" : "intervals", { kind, p10, p20, p50, p80, p90 });
  return `<b>${plain(title)}</b><br>${plain(text).replaceAll("\n", "<br>")}`;
}
