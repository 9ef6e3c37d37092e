// Finds areas by name, code, place or group, whatever the accents, case and abbreviations.

import { peek } from "./files.js";
import { view } from "./view.js";

const MATCHES = 8;
const SHORTEST_SLIP = 4; // letters: in a shorter word, one wrong letter is another word
let index;

/** Its `state` says whether places can be found yet. */
export const searchFile = () => peek(`${view.catalogue.frame}/search.json`);

function wordsOf(text, { letters }) {
  const plain = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  return plain.replace(/[^\w ]/gu, (letter) => letters[letter] ?? letter).match(/[^\s\-–/,.()]+/g) ?? [];
}

function indexed() {
  const file = index?.complete ? index.file : searchFile().content;
  if (index && index.complete === Boolean(file)) return index;
  const tables = file ?? { places: [], areas: [], letters: {}, abbreviations: {} };
  const long = new Map(Object.entries(tables.abbreviations));
  const inFull = (word) => long.get(word) ?? word;
  const key = (text) => ` ${wordsOf(text, tables).map(inFull).join(" ")} `;
  const rows = [
    ...view.shapes.names.map((name, area) => ({ key: key(name), area, place: "" })),
    ...tables.places.map((place, at) => ({ key: key(place), area: tables.areas[at], place })),
  ];
  index = { complete: Boolean(file), file, tables, inFull, key, rows, codes: view.shapes.ids.map(key) };
  return index;
}

/** Whether one letter added, dropped, changed or swapped with the next turns `a` into `b`. */
function oneSlip(a, b) {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const rest = (skipA, skipB) => a.slice(at + skipA) === b.slice(at + skipB);
  return rest(1, 1) || rest(0, 1) || rest(1, 0) || (a[at] === b[at + 1] && a[at + 1] === b[at] && rest(2, 2));
}

/** A test for keys that have every word. A number must be whole, so that a postcode is never part of a code. */
function hasWords(query, slips = false) {
  const { tables, inFull } = indexed();
  const tests = wordsOf(query.slice(0, 100), tables).map((word) => {
    if (/^\d+$/.test(word)) return (key) => key.includes(` ${word} `);
    const near = (key) => word.length >= SHORTEST_SLIP && key.split(" ").some((own) => oneSlip(word, own));
    return (key) => key.includes(word) || key.includes(` ${inFull(word)} `) || (slips && near(key));
  });
  return (key) => tests.length > 0 && tests.every((test) => test(key));
}

/** In an `address`, a state or postcode may follow the name. */
function matching(query, address = false) {
  const { rows, codes, key } = indexed();
  const whole = key(query);
  const coded = codes.flatMap((code, area) => (code === whole ? { key: code, area, place: "" } : []));
  const passing = (test) => rows.filter((row) => test(row.key));
  const found = [...passing(hasWords(query)), ...coded];
  if (found.length) return found;
  const [near, shorter] = [passing(hasWords(query, true)), query.slice(0, 100).replace(/[\s,]+\S+$/, "")];
  return near.length || !address || shorter === query ? near : matching(shorter, true);
}

/** The best few: whole names first, then beginnings of names, then beginnings of words. */
export function bestMatches(query) {
  const whole = indexed().key(query);
  const start = whole.trimEnd();
  const rank = ({ key }) => [key === whole, key.startsWith(start), key.includes(start), true].indexOf(true);
  const best = new Map();
  for (const row of matching(query, true).sort((a, b) => rank(a) - rank(b) || a.key.length - b.key.length)) {
    if (best.size < MATCHES && !best.has(row.area)) best.set(row.area, row);
  }
  return [...best.values()];
}

/** A test for areas. A group's whole name means that group; any other text is also looked for in groups. */
export function filterAreas(query) {
  const { key } = indexed();
  const inGroups = (test) => {
    const hits = view.shapes.groupings.map(({ labels }) => labels.map((label) => test(key(label))));
    const has = (area) => view.shapes.groupings.some(({ codes }, at) => hits[at][codes[area]]);
    return hits.flat().includes(true) ? has : null;
  };
  const [areas, partly] = [new Set(matching(query).map(({ area }) => area)), inGroups(hasWords(query))];
  return inGroups((label) => label === key(query)) ?? ((area) => areas.has(area) || Boolean(partly?.(area)));
}
