// Chooses and fetches the series on screen, and follows the catalogue while maps are still being fitted.

import { getJson } from "./dom.js";
import { update, view, watch } from "./view.js";

export const NAME_PARTS = ["cancer", "measure", "sex", "period"];
export const [BELOW, UNCERTAIN, ABOVE, NO_ESTIMATE] = [0, 1, 2, 3];

const KEPT = 12;
const SLOW_MS = 300;
const POLL_MS = 1500;
const UNREACHABLE = "This map could not be loaded. Check your connection, and choose it again.";
const kept = new Map();

/** The listing closest to a name whose parts may be missing or unknown. */
export function nearest(name) {
  let choices = view.catalogue.series;
  const prefer = (test) => {
    if (choices.some(test)) choices = choices.filter(test);
  };
  for (const part of NAME_PARTS) prefer((series) => series.name[part] === name[part]);
  prefer((series) => series.status === "ready");
  prefer((series) => series.name.measure === view.catalogue.measures[0]);
  const cancer = choices[0]?.name.cancer;
  prefer((series) => series.name.cancer === cancer);
  prefer((series) => series.name.sex === "persons");
  return choices.reduce(
    (latest, series) => (series.name.period > latest.name.period ? series : latest),
    choices[0],
  );
}

export function fetchSeries(url) {
  const data = kept.get(url) ?? getJson(url);
  kept.delete(url);
  kept.set(url, data);
  if (kept.size > KEPT) kept.delete(kept.keys().next().value);
  return data;
}

export const pick = (column, area) => column.values[column.codes[area]];
export const coloursOf = (data) => (view.shading ? data.shaded : data.plain);
export const ratio = (data, percentile, area) => (data[percentile][area] / 100).toFixed(2);
export const interval = (data, low, high, area) => `${ratio(data, low, area)}–${ratio(data, high, area)}`;
export const title = (series) => `${series.labels.cancer}: ${series.subtitle}`;

/** Such as "▲ SIR 1.23, likely above". */
export function brief(series, area) {
  const code = series.data.verdict[area];
  const { sign, label } = view.catalogue.verdicts[code];
  if (code === NO_ESTIMATE) return label;
  return `${sign} ${series.ratio} ${ratio(series.data, "p50", area)}, ${label.toLowerCase()}`;
}

/** Title, colours and sentences change together, once the data is here. */
function follow(nameKey, seriesKey) {
  let latest;
  watch([nameKey, "catalogue"], async () => {
    const listing = view[nameKey] && nearest(view[nameKey]);
    const turn = (latest = {});
    if (!listing) return update({ [seriesKey]: null });
    const missing = NAME_PARTS.some((part) => !(part in view[nameKey]));
    if (missing) view[nameKey] = listing.name; // or the map would change as others become ready
    const shown = view[seriesKey];
    if (shown?.data && shown.url === listing.url) return;
    let series = listing;
    const slow = setTimeout(() => document.body.classList.add("waiting"), SLOW_MS);
    try {
      if (listing.url) series = { ...listing, data: await fetchSeries(listing.url) };
    } catch {
      kept.delete(listing.url);
      series = { ...listing, message: UNREACHABLE };
      refresh(); // the atlas may have been published again
    }
    clearTimeout(slow);
    document.body.classList.remove("waiting");
    if (turn === latest) update({ [seriesKey]: series });
  });
}

async function refresh() {
  const catalogue = await getJson("data/catalogue").catch(() => view.catalogue);
  const frame = ({ map, title, notices }) => JSON.stringify([map, title, notices]);
  if (frame(catalogue) !== frame(view.catalogue)) location.reload();
  else if (catalogue.edition !== view.catalogue.edition) update({ catalogue });
}

async function poll() {
  if (view.catalogue.series.some((series) => series.status === "pending")) await refresh();
  setTimeout(poll, POLL_MS);
}

export function followSeries() {
  follow("name", "first");
  follow("name2", "second");
  setTimeout(poll, POLL_MS);
}
