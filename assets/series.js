// Chooses and fetches the series on screen, and reads one area's figures from them.

import { peek, withWords } from "./files.js";
import { update, view, watch } from "./view.js";
import { number, ratio, say } from "./words.js";

export const NAME_PARTS = ["cancer", "measure", "sex", "period"];
export const NO_ESTIMATE = 3;
export const PERCENTILES = ["p10", "p20", "p50", "p80", "p90"];
const SLOW_MS = 300;

/** The listing closest to a name whose parts may be missing or unknown. */
export function nearest(name) {
  let choices = view.catalogue.series;
  const prefer = (test) => {
    if (choices.some(test)) choices = choices.filter(test);
  };
  const match = (part, value) => prefer((series) => series.name[part] === value);
  for (const part of NAME_PARTS) {
    match(part, name[part]);
    if (part === "sex" && name.sex) match("sex", "persons");
  }
  if (!name.cancer || !name.measure) prefer((series) => series.status === "ready");
  for (const part of ["measure", "cancer"]) match(part, choices[0]?.name[part]);
  match("sex", "persons");
  return choices.toSorted((a, b) => b.name.period.localeCompare(a.name.period))[0];
}

export const byIdentity = (id) => view.catalogue.series.find((series) => series.id === id);
export const pick = (column, area) => column.values[column.codes[area]];
const ownColours = (data) => (view.shading === "on" ? data.shaded : data.plain);
export const coloursOf = (data) => view.pair ?? ownColours(data);

const amount = (tenths, signDisplay) => number(tenths / 10, { signDisplay });

/** One area's figures as they are printed. They are blank where it has no estimate. */
export function figures(data, area) {
  const code = data.verdict[area];
  const known = code !== NO_ESTIMATE;
  const shown = (percentile) => ratio(data[percentile]?.[area] / 100);
  const text = (words) => (known ? words : "");
  const people = (kind, sign) => {
    const [low, middle, high] = ["p10", "p50", "p90"].map((p) => amount(data[`${kind}_${p}`][area], sign));
    return { [kind]: middle, [`${kind}Range`]: say("range", { low, high }) };
  };
  return {
    ...view.catalogue.verdicts[code],
    known,
    narrowly: code % 2 === 0 && data.p10[area] <= 100 && data.p90[area] >= 100, // likely, though 80% holds 1
    tone: data.tones[code],
    colour: pick(ownColours(data), area),
    ...(known && data.number_p50 && { ...people("number", "auto"), ...people("excess", "exceptZero") }),
    ratio: text(shown("p50")),
    interval60: text(`${shown("p20")}–${shown("p80")}`),
    interval80: text(`${shown("p10")}–${shown("p90")}`),
    confidence: text(number(data.confidence?.[area] / 100, { style: "percent" })),
  };
}

/** Such as "▲ SIR 1.23, likely above". */
export function brief(series, area, text = "brief") {
  const own = figures(series.data, area);
  return own.known ? say(text, { ...own, kind: series.ratio }) : own.label;
}

/** For a screen reader. */
export const spoken = (area) => `${view.shapes.names[area]}: ${brief(view.first, area, "spoken")}.`;

/** Title, colours and sentences change together: when the data is here, or else to say that it is not. */
function follow(key, listing) {
  if (!listing) return update({ [key]: null });
  const file = listing.status === "ready" ? peek(...withWords(listing.folder, "series")) : null;
  const steps = listing.steps && peek(...withWords(listing.folder, "steps"));
  const at = key === "first" && steps ? listing.steps.indexOf(view.year) : -1;
  const needed = at < 0 ? file : steps;
  const [shown, status, year] = [view[key], needed?.state ?? listing.status, listing.steps?.[at]];
  const wait = status === "loading" ? needed.since + SLOW_MS - performance.now() : 0;
  const now = { folder: listing.folder, status, year, at, stepsState: steps?.state };
  const map = at < 0 ? { data: file?.content } : steps.content?.maps[at];
  if (wait > 0) setTimeout(followBoth, wait);
  else if (Object.entries(now).some(([name, value]) => shown?.[name] !== value))
    update({ [key]: { ...listing, ...now, ...map, whole: listing.title, trend: steps?.content } });
}

function followBoth() {
  follow("first", nearest(view));
  follow("second", byIdentity(view.beside));
}

export const followSeries = () =>
  watch([...NAME_PARTS, "beside", "year", "catalogue", "arrivals"], followBoth);
