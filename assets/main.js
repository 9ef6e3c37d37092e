// Starts the page: the data is fetched while Dash draws the frame, and the canvases are added once it has.

import { obeyButtons } from "./actions.js";
import { keepAddress, readAddress, readPins } from "./address.js";
import { callbacks, followView } from "./callbacks.js";
import { announce, byId } from "./dom.js";
import { editionOf, get, loadPlotly, withWords, worded } from "./files.js";
import { followHighlight } from "./highlight.js";
import { mountMaps } from "./map.js";
import { followPair } from "./pairs.js";
import { mountSearch } from "./search.js";
import { followSeries, pick, spoken } from "./series.js";
import { Shapes } from "./shapes.js";
import { mountTour } from "./tour.js";
import { view, watch } from "./view.js";
import { mountVplot } from "./vplot.js";

/** @type {Record<string, Function>} */
const atlas = { ...callbacks };
Object.assign(window, { dash_clientside: { .../** @type {any} */ (window).dash_clientside, atlas } });

const templates = new Promise((resolve) => Object.assign(atlas, { start: resolve }));
const leaflets = new Promise((resolve) => {
  const added = new Set();
  atlas.mapAdded = (_, { map }) => added.add(map).size === 2 && resolve([...added]);
});

async function load() {
  view.catalogue = await get(worded(editionOf(document), "catalogue"));
  readAddress();
  followSeries();
  view.shapes = new Shapes(await get(...withWords(view.catalogue.frame, "map")));
  readPins();
  const arrived = () => !view.catalogue.series.length || (view.first && (view.second || !view.beside));
  await new Promise((resolve) => watch(["first", "second"], () => arrived() && resolve(true)));
  followPair();
  followHighlight();
}

async function start() {
  await load();
  const maps = await leaflets;
  followView(await templates);
  for (const mount of [obeyButtons, mountSearch, mountVplot, mountTour, keepAddress]) mount();
  mountMaps(maps);
  watch(["first"], () => {
    document.title = [view.first?.title, view.catalogue.title].filter(Boolean).join(" | ");
  });
  watch(["chosen", "first"], () => {
    const [area, data] = [view.chosen, view.first?.data];
    if (data && area !== null) announce(`${spoken(area)} ${pick(data.sentence, area)}`);
  });
  watch(["tab", "page", "sort"], () => byId("depth").scrollTo(0, 0));
  document.body.classList.add("ready");
  requestAnimationFrame(() => setTimeout(loadPlotly));
}

start().catch((error) => {
  const note = byId("opening");
  Object.assign(note, { className: "failure", role: "alert", textContent: note.dataset.failure });
  throw error;
});
