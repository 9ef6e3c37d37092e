// Every request. One that fails makes the page ask whether its edition is still the published one.

import { el } from "./dom.js";
import { update, view } from "./view.js";

const ANSWER_MS = 10_000;
const DOWNLOAD_MS = 120_000;
const KEPT = 24;
const kept = new Map();

/** @param {RequestCache} cache */
async function request(url, cache = "default") {
  const stop = new AbortController();
  const unanswered = setTimeout(() => stop.abort(), ANSWER_MS);
  setTimeout(() => stop.abort(), DOWNLOAD_MS);
  const response = await fetch(url, { cache, signal: stop.signal });
  clearTimeout(unanswered);
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return url.endsWith(".json") ? response.json() : response.text();
}

export const worded = (folder, name) => `${folder}/${document.documentElement.lang}/${name}.json`;
export const withWords = (folder, name) => [`${folder}/${name}.json`, worded(folder, name)];

function layOver(under, over) {
  for (const [key, part] of Object.entries(over))
    under[key] = part && typeof part === "object" && under[key] ? layOver(under[key], part) : part;
  return under;
}

/** One file, or the later ones laid over the first. */
export const get = (...urls) =>
  Promise.all(urls.map((url) => request(url))).then(
    (parts) => parts.reduce(layOver),
    (error) => {
      checkEdition();
      throw error;
    },
  );

/** A file as it is now: its `state`, and its `content` once that is "ready". The view changes when it does. */
export function peek(url, ...over) {
  const file = kept.get(url) ?? { state: "loading", content: null, since: performance.now() };
  if (!kept.delete(url)) {
    get(url, ...over)
      .then((content) => Object.assign(file, { state: "ready", content }))
      .catch(() => Object.assign(file, { state: "unreachable" }))
      .then(() => update({ arrivals: view.arrivals + 1 }));
  }
  kept.set(url, file);
  if (kept.size > KEPT) kept.delete(kept.keys().next().value);
  return file;
}

export function retry() {
  for (const [url, { state }] of kept) if (state === "unreachable") kept.delete(url);
  if (view.plotly === "failed") loadPlotly();
  update({ arrivals: view.arrivals + 1 });
}

/** plotly is most of the download, so dcc.Graph is not left to fetch it before the map is on screen. */
export function loadPlotly() {
  const fail = () => view.plotly === "loading" && [update({ plotly: "failed" }), checkEdition()];
  const onload = () => update({ plotly: "Plotly" in window ? "ready" : "failed" });
  update({ plotly: "loading" });
  setTimeout(fail, 3 * ANSWER_MS);
  document.head.append(el("script", { src: view.catalogue.plotly, onload, onerror: fail }));
}

export const editionOf = (page) => page.querySelector("meta[name=edition]").content;

/** Whether a catalogue differs from the page's only by series that have finished being fitted. */
const continues = ({ frame, series }) =>
  frame === view.catalogue?.frame &&
  view.catalogue.series.every((old, at) => old.status === "pending" || old.folder === series[at].folder);

let checking = false;

export async function checkEdition() {
  if (checking) return;
  checking = true;
  try {
    const edition = editionOf(new DOMParser().parseFromString(await request("./", "reload"), "text/html"));
    update({ stopped: false });
    if (edition === (view.catalogue?.folder ?? editionOf(document))) return;
    const catalogue = await request(worded(edition, "catalogue"));
    if (continues(catalogue)) return update({ catalogue });
    update({ alert: { kind: "renewing" } });
    history.replaceState({ renewed: true }, "");
    location.reload();
  } catch {
    update({ stopped: true });
  } finally {
    checking = false;
  }
}
