// The values that the tabs' templates ask for with `using`. Each is given its arguments, and a way to fill.

import { clamp } from "./dom.js";
import { peek, worded } from "./files.js";
import { select } from "./highlight.js";
import { NO_ESTIMATE, figures } from "./series.js";
import { view } from "./view.js";
import { number, say } from "./words.js";

const PAGE_ROWS = 25;

/** One page of `all`, in the reader's order. Rows without the field come last. */
function page(all, usual) {
  const asked = view.sort.replace(/^-/, "");
  const order = all.some((row) => Object.hasOwn(row, asked)) ? view.sort : usual;
  const [field, sign] = [order.replace(/^-/, ""), order.startsWith("-") ? -1 : 1];
  const alphabet = new Intl.Collator(view.catalogue.locale, { numeric: true });
  const compare = (a, b) => (typeof a === "string" ? alphabet.compare(a, b) : a - b);
  const sorted = all.filter((row) => row[field] !== undefined);
  sorted.sort((a, b) => sign * (compare(a[field], b[field]) || b.rank - a.rank));
  for (const row of all) if (row[field] === undefined) sorted.push(row);
  const last = Math.ceil(all.length / PAGE_ROWS);
  const at = clamp(Number.parseInt(view.page, 10) || 1, 1, last || 1);
  const [start, rows] = [(at - 1) * PAGE_ROWS, sorted.slice((at - 1) * PAGE_ROWS, at * PAGE_ROWS)];
  const [from, to, of] = [start + 1, start + rows.length, all.length].map((n) => number(n));
  const span = last > 1 && say("span", { from, to, all: of });
  return { rows, order, span, previous: at > 1 ? at - 1 : "", next: at < last ? at + 1 : "" };
}

/** Thrown for a file that is not here, so that the whole tab waits for it. */
class Absent extends Error {}

function need(url) {
  const { state, content } = peek(url);
  if (state !== "ready") throw new Absent(state);
  return content;
}

export const SOURCES = {
  panel(_, fill) {
    try {
      const [folder, name] = fill(view.catalogue.tabs[view.tab], {});
      return { state: "ready", content: fill(need(worded(folder, name)), {}) };
    } catch (error) {
      if (error instanceof Absent) return { state: error.message };
      throw error;
    }
  },

  rows: ({ rows, order }) => page(rows, order),

  areas({ order }) {
    const [{ data, status }, second, selection] = [view.first, view.second?.data, select(true)];
    if (!data) throw new Absent(status);
    const all = view.shapes.names.flatMap((name, position) => {
      if (selection && !selection.mask[position]) return [];
      const [side, rank] = [data.verdict[position], data.rank[position]];
      if (side === NO_ESTIMATE) return { position, name };
      const [people, beyond] = [data.number_p50?.[position], data.excess_p50?.[position]];
      const [sureness, other] = [
        data.confidence[position],
        second?.rank[position] ? second.x[position] : undefined,
      ];
      return { position, name, side, rank, x: -rank, sureness, people, beyond, other };
    });
    const shown = page(all, order);
    const full = (row) => ({
      ...row,
      ...figures(data, row.position),
      paired: view.pair && figures(view.second.data, row.position),
      isPinned: view.pins.includes(row.position),
    });
    return { ...shown, rows: shown.rows.map(full), selection };
  },

  profile({ cell, reach }, fill) {
    const { catalogue, chosen } = view;
    const shard = need(`${catalogue.shards.folder}/areas-${Math.floor(chosen / catalogue.shards.size)}.json`);
    const at = chosen % catalogue.shards.size;
    const along = (ratio) => clamp(Math.log(ratio) / Math.log(reach), -1, 1);
    const values = (data) => ({
      ...figures(data, at),
      difference: number(data.p50[at] / 100 - 1, { style: "percent", signDisplay: "exceptZero" }),
      bar: [data.p10, data.p50, data.p90].map((column) => `${50 + 50 * along(column[at] / 100)}%`),
    });
    const result = (series) => fill(cell, { series, ...(shard[series.id] && values(shard[series.id])) });
    const cells = catalogue.series.map((series) => [series.id, result(series)]);
    return { cells: Object.fromEntries(cells), name: view.shapes.heading(chosen) };
  },
};
