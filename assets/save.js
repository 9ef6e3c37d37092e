// The Download menu: images, as `images.py` describes them, and CSV files.

import { el, font, freshContext, pinMarker, write } from "./dom.js";
import { facts } from "./facts.js";
import { get } from "./files.js";
import { fill } from "./fill.js";
import { maps } from "./map.js";
import { paintFills, paintLines, paintMarks } from "./paint.js";
import { byIdentity } from "./series.js";
import { view } from "./view.js";
import { dotFrame, paintDotMarks, paintDots } from "./vplot.js";
import { waveFigure } from "./wave.js";
import { timeFigure } from "./years.js";

const DENSITY = 2;
const MARGIN = 24;
const GAP = 8;
const CHART_HEIGHT = 380;
const TALLEST = 4400; // the image is cut from a sheet of this height, which is as large as a phone allows

/** An image, with any `labels` written over it. */
async function picture(context, _, { src, width, height, labels = [] }) {
  const image = el("img", { src: await src });
  await image.decode();
  context.drawImage(image, 0, 0, width, height);
  const style = { fillStyle: view.catalogue.figures.ink, font: font(12) };
  for (const { words, x, y, textAlign } of labels) write(context, words, x, y, { ...style, textAlign });
  return height;
}

function chart(context, width, figure) {
  const size = { width, height: CHART_HEIGHT };
  return picture(context, width, { ...size, src: Plotly.toImage(figure, { ...size, scale: DENSITY }) });
}

/** Each paints one block at the origin, and gives its height. */
const PAINTERS = {
  text(context, width, { words, size, weight, colour }) {
    Object.assign(context, { font: font(size, weight), fillStyle: colour, textBaseline: "top" });
    const lines = [];
    for (const word of [words].flat().join("").split(/\s+/)) {
      const fits = lines.length && context.measureText(`${lines.at(-1)} ${word}`).width <= width;
      lines.push(fits ? `${lines.pop()} ${word}` : word);
    }
    for (const [at, line] of lines.entries()) context.fillText(line, 0, 1.4 * size * at, width);
    return 1.4 * size * lines.length;
  },

  picture,

  pin(context, _, { number, name, colour }) {
    pinMarker(context, 9, 8, number, colour);
    write(context, name, 26, 9, { fillStyle: view.catalogue.figures.ink, font: font(13), textAlign: "left" });
    return 16;
  },

  map(context, room, { which }) {
    const [frame, fills] = [maps.find(({ key }) => key === which).frameWith(0), el("canvas")];
    const growth = Math.min(room / frame.width, TALLEST / 3 / frame.height);
    const width = Math.round(frame.width * growth);
    Object.assign(frame, { width, height: frame.height * growth, scale: frame.scale * growth });
    context.beginPath();
    context.rect(0, 0, width, frame.height);
    context.clip();
    Object.assign(context, { fillStyle: "#F1F4F7" }).fill();
    paintFills(fills, frame, view[which].data);
    context.drawImage(fills, 0, 0, width, frame.height);
    paintLines(context, frame, view[which].data);
    paintMarks(context, frame, null);
    return frame.height;
  },

  async vplot(context, width) {
    await chart(context, width, structuredClone(dotFrame()));
    for (const paint of [paintDots, paintDotMarks]) paint(context, width, CHART_HEIGHT, null);
    return CHART_HEIGHT;
  },

  wave: (context, width) => chart(context, width, waveFigure(CHART_HEIGHT)),
  time: (context, width) => chart(context, width, timeFigure()),
};

export async function saveImage(kind) {
  const { width, children } = fill(view.catalogue.images[kind], facts);
  const [sheet, canvas] = [el("canvas"), el("canvas")];
  const context = freshContext(sheet, width + 2 * MARGIN, TALLEST, DENSITY);
  Object.assign(context, { fillStyle: "white" }).fillRect(0, 0, width + 2 * MARGIN, TALLEST);
  let top = MARGIN;
  for (const block of children.filter(Boolean)) {
    context.save();
    context.translate(MARGIN, top);
    top += GAP + (await PAINTERS[block.kind](context, width, block));
    context.restore();
  }
  Object.assign(canvas, { width: sheet.width, height: DENSITY * (top - GAP + MARGIN) });
  canvas.getContext("2d").drawImage(sheet, 0, 0);
  const content = canvas.toDataURL().split(",")[1];
  const parts = [view.first.file, view.second && "compared", facts.shown, kind];
  const data = {
    filename: `${parts.filter(Boolean).join("-")}.png`,
    content,
    base64: true,
    type: "image/png",
  };
  dash_clientside.set_props("file", { data });
}

/** The rows of each map's file, for the highlighted areas or for every group. */
export async function saveCsv(kind) {
  const series = [view.first, view.second].filter((one) => one?.data);
  const mask = kind === "areas" && view.selection?.mask;
  const texts = await Promise.all(series.map(({ folder }) => get(`${folder}/${kind}.csv`)));
  const tables = texts.map((text) => text.match(/(?:"[^"]*"|[^"\n])+\n/g));
  const rows = tables.flatMap((lines) => lines.slice(1).filter((_, row) => !mask || mask[row % mask.length]));
  const ending = [series[1] && "-compared", mask && "-highlighted", kind === "groups" && "-groups"];
  const filename = `${byIdentity(view.first.id).file}${ending.filter(Boolean).join("")}.csv`;
  const content = `\uFEFF${tables[0][0]}${rows.join("")}`; // the mark tells Excel that it is UTF-8
  dash_clientside.set_props("file", { data: { filename, content, type: "text/csv" } });
}
