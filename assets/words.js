// Texts and numbers in the reader's language. The texts are those of `texts.py`.

import { view } from "./view.js";

const formats = new Map();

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
  const counted = "count" in gaps;
  const text = counted
    ? (texts[key][new Intl.PluralRules(locale).select(gaps.count)] ?? texts[key].other)
    : texts[key];
  return text.replace(/\{(\w+)\}/g, (_, name) => (name === "count" ? number(gaps.count) : gaps[name]));
}

/** The lines of a chart's mouse-over, for the percentiles 10, 20, 50, 80 and 90. */
export function intervalLines(name, percentiles, approximate = false) {
  const [p10, p20, p50, p80, p90] = percentiles.map(ratio);
  const narrow = `${say("interval60")} ${p20}–${p80}`;
  return [
    say("marked", { text: `${name} ${p50}` }),
    approximate ? say("approximate", { text: narrow }) : narrow,
    `${say("interval80")} ${p10}–${p90}`,
  ];
}
