// The Download menu. An image carries its title, legend, source and notices, since it will travel alone.

import { el, font, freshContext, pinMarker } from "./dom.js";
import { legendEnds } from "./facts.js";
import { get } from "./files.js";
import { describe } from "./highlight.js";
import { maps } from "./map.js";
import { hatchedPatch, paintFills, paintLines, paintMarks } from "./paint.js";
import { NO_ESTIMATE } from "./series.js";
import { view } from "./view.js";
import { paintDotMarks, paintDots } from "./vplot.js";
import { waveFigure } from "./wave.js";

const DENSITY = 2;
const MARGIN = 24;
const CHART = { width: 720, height: 380 };
const [INK, MUTED, WARNING] = ["#16283C", "#526171", "#8A3B00"];

// An image is a stack of blocks, each {height, draw(context)}, of one width.

function text(words, width, size = 13, weight = 400, colour = MUTED) {
  const ruler = Object.assign(el("canvas").getContext("2d"), { font: font(size, weight) });
  const lines = [];
  for (const word of words.split(/\s+/).filter(Boolean)) {
    if (lines.length && ruler.measureText(`${lines.at(-1)} ${word}`).width <= width)
      lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  const draw = (context) => {
    Object.assign(context, { font: ruler.font, fillStyle: colour, textBaseline: "top" });
    lines.forEach((line, index) => context.fillText(line, 0, 1.4 * size * index, width));
  };
  return { height: 1.4 * size * lines.length, draw };
}

function legend(series) {
  const { scale, average, verdicts } = view.catalogue;
  const [width, [lower, higher]] = [400, legendEnds(...series)];
  const draw = (context) => {
    const ramp = context.createLinearGradient(0, 0, width, 0);
    scale.stops.forEach((stop, index) => ramp.addColorStop(index / (scale.stops.length - 1), stop));
    Object.assign(context, { fillStyle: ramp }).fillRect(0, 20, width, 12);
    context.drawImage(hatchedPatch(22, 12), width + 30, 20, 22, 12);
    Object.assign(context, { fillStyle: INK, font: font(12), textBaseline: "middle" });
    context.fillText(verdicts[NO_ESTIMATE].label, width + 58, 26);
    for (const [row, y] of [
      [[lower, average, higher], 9],
      [scale.ticks, 44],
    ]) {
      row.forEach((words, index) => {
        context.textAlign = index === 0 ? "left" : index === row.length - 1 ? "right" : "center";
        context.fillText(words, (width * index) / (row.length - 1), y);
      });
    }
  };
  return { height: 54, draw };
}

const pinKey = () =>
  view.pins.map((area, place) => ({
    height: 16,
    draw(context) {
      pinMarker(context, 9, 8, place + 1, view.catalogue.scale.pins[place]);
      Object.assign(context, { fillStyle: INK, font: font(13), textAlign: "left" }).fillText(
        view.shapes.names[area],
        26,
        9,
      );
    },
  }));

function mapBlock(map, width) {
  const frame = map.frameWith(0);
  const growth = width / frame.width;
  Object.assign(frame, { width, height: frame.height * growth, scale: frame.scale * growth });
  const draw = (context) => {
    context.beginPath();
    context.rect(0, 0, width, frame.height);
    context.clip();
    Object.assign(context, { fillStyle: "#F1F4F7" }).fill();
    const fills = el("canvas");
    paintFills(fills, frame, map.series.data);
    context.drawImage(fills, 0, 0, width, frame.height);
    paintLines(context, frame);
    paintMarks(context, frame, null);
  };
  return { height: frame.height, draw };
}

async function chartBlock(figure, overlay = (_) => {}) {
  const image = el("img", { src: await Plotly.toImage(figure, { ...CHART, format: "png", scale: DENSITY }) });
  await image.decode();
  return {
    height: CHART.height,
    draw: (context) => [context.drawImage(image, 0, 0, CHART.width, CHART.height), overlay(context)],
  };
}

function colourKey(series, width) {
  const { words, count } = view.selection ? describe(view.selection) : { words: "", count: "" };
  const highlight = words && ` Only ${count} coloured: ${words}.`;
  const shading = `Confidence shading is ${view.shading}. ${view.catalogue.shadingNotes[view.shading]}`;
  return [legend(series), text(shading + highlight, width)];
}

/** A series' title, with whatever is said of that series alone. */
const heading = (series, width, lead = "") => [
  text(lead + series.title, width, 20, 700, INK),
  ...series.notices.filter(isOwn).map((notice) => text(notice, width, 13, 700, WARNING)),
  text(series.data.remark, width),
];
const isOwn = (notice) => !view.catalogue.notices.includes(notice);

const IMAGES = {
  map(width) {
    const shown = maps.filter((map) => map.series?.data);
    const blocks = shown.flatMap((map) => [
      ...heading(
        map.series,
        width,
        view.second ? { first: "First map. ", second: "Second map. " }[map.key] : "",
      ),
      mapBlock(map, width),
    ]);
    return [
      ...blocks,
      ...colourKey(
        shown.map((map) => map.series),
        width,
      ),
    ];
  },
  async vplot(width) {
    const dots = (context) => [
      paintDots(context, width, CHART.height),
      paintDotMarks(context, width, CHART.height, null),
    ];
    const key =
      "Each dot is an area, placed by its ratio. Above the dashed line, its difference is likely to be real.";
    return [
      ...heading(view.first, width),
      await chartBlock(structuredClone(view.catalogue.figures.vplot), dots),
      text(key, width),
      ...colourKey([view.first], width),
    ];
  },
  async wave(width) {
    const second = view.second?.data
      ? ` The dotted wave is for ${[view.second.title, ...view.second.notices.filter(isOwn)].join(". ")}`
      : "";
    const key = `The ring is the estimate, the thick bar the 60% interval and the thin bar the 80% interval.${second}`;
    return [...heading(view.first, width), await chartBlock(waveFigure(CHART.height)), text(key, width)];
  },
};

export async function saveImage(kind) {
  const { catalogue, first } = view;
  const width = kind === "map" ? 900 : CHART.width;
  const blocks = [
    ...catalogue.notices.map((notice) => text(notice, width, 15, 700, WARNING)),
    ...(await IMAGES[kind](width)),
    ...pinKey(),
    text(
      [catalogue.title, catalogue.source && `Source: ${catalogue.source}`].filter(Boolean).join(". "),
      width,
      12,
    ),
  ].filter(({ height }) => height);
  const [canvas, height] = [
    el("canvas"),
    blocks.reduce((sum, block) => sum + block.height + 8, 2 * MARGIN - 8),
  ];
  const context = freshContext(canvas, width + 2 * MARGIN, height, DENSITY);
  Object.assign(context, { fillStyle: "white" }).fillRect(0, 0, width + 2 * MARGIN, height);
  context.translate(MARGIN, MARGIN);
  for (const block of blocks) {
    context.save();
    block.draw(context);
    context.restore();
    context.translate(0, block.height + 8);
  }
  const href = URL.createObjectURL(await new Promise((resolve) => canvas.toBlob(resolve)));
  el("a", { href, download: `${first.file}-${kind}.png` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The rows of each map's file, for the highlighted areas or for every group. */
export async function saveCsv(kind) {
  const series = [view.first, view.second].filter((one) => one?.data);
  const mask = kind === "areas" && view.selection?.mask;
  const texts = await Promise.all(series.map(({ folder }) => get(`${folder}/${kind}.csv`)));
  const tables = texts.map((text) => text.match(/(?:"[^"]*"|[^"\n])+\n/g));
  const rows = tables.flatMap((lines) => lines.slice(1).filter((_, area) => !mask || mask[area]));
  const ending = [series[1] && "-compared", mask && "-highlighted", kind === "groups" && "-groups"];
  const filename = `${view.first.file}${ending.filter(Boolean).join("")}.csv`;
  const content = `\uFEFF${tables[0][0]}${rows.join("")}`; // the mark tells Excel that it is UTF-8
  dash_clientside.set_props("file", { data: { filename, content, type: "text/csv" } });
}
