// The Download menu. An image carries its title, legend, source and notices, since it will travel alone.

import { byId, el, font, freshContext, pinMarker } from "./dom.js";
import { parseHighlight } from "./highlight.js";
import { legendEnds, shadingNote } from "./map-frame.js";
import { maps } from "./map.js";
import { hatchedPatch, paintFills, paintLines, paintMarks } from "./paint.js";
import { plotlyReady } from "./plotly.js";
import { NO_ESTIMATE, title } from "./series.js";
import { view, watch } from "./view.js";
import { paintDotMarks, paintDots, vplotFigure } from "./vplot.js";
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

async function chartBlock(figure, overlay = () => {}) {
  await plotlyReady;
  const image = el("img", { src: await Plotly.toImage(figure, { ...CHART, format: "png", scale: DENSITY }) });
  await image.decode();
  return {
    height: CHART.height,
    draw: (context) => [context.drawImage(image, 0, 0, CHART.width, CHART.height), overlay(context)],
  };
}

function colourKey(series, width) {
  const highlight = view.mask ? ` Only these areas are coloured: ${parseHighlight(view.highlight).words}.` : "";
  const remarks = series.map(({ data }) => text(data.remark, width));
  return [
    legend(series),
    ...remarks.filter(({ height }) => height),
    text(`Confidence shading is ${view.shading ? "on" : "off"}. ${shadingNote()}${highlight}`, width),
  ];
}

const heading = (series, width) => text(title(series), width, 20, 700, INK);

const IMAGES = {
  map(width) {
    const shown = maps.filter((map) => map.series?.data);
    const blocks = shown.flatMap((map) => [heading(map.series, width), mapBlock(map, width)]);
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
      heading(view.first, width),
      await chartBlock(vplotFigure(), dots),
      text(key, width),
      ...colourKey([view.first], width),
    ];
  },
  async wave(width) {
    const second = view.second ? ` The dotted wave is for ${title(view.second)}.` : "";
    const key = `The ring is the estimate, the thick bar the 60% interval and the thin bar the 80% interval.${second}`;
    return [heading(view.first, width), await chartBlock(waveFigure(CHART.height)), text(key, width)];
  },
};

async function save(kind) {
  const { catalogue, first, second } = view;
  const width = kind === "map" ? 900 : CHART.width;
  const notices = [...new Set([...first.notices, ...(second?.notices ?? [])])];
  const blocks = [
    ...notices.map((notice) => text(notice, width, 15, 700, WARNING)),
    ...(await IMAGES[kind](width)),
    ...pinKey(),
    text(
      [catalogue.title, catalogue.source && `Source: ${catalogue.source}`].filter(Boolean).join(". "),
      width,
      12,
    ),
  ];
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

export function mountSave() {
  const menu = byId("download");
  addEventListener("click", ({ target }) => {
    if (!target.closest?.("#download summary")) menu.open = false;
    if (target.dataset?.save) save(target.dataset.save);
  });
  menu.addEventListener("keydown", ({ key }) => key === "Escape" && (menu.open = false));
  watch(["first", "pins"], () => {
    menu.hidden = !view.first?.data;
    byId("csv").href = `data/csv/${view.first?.id}`;
    byId("csv").download = "";
    const wave = menu.querySelector("[data-save=wave]");
    wave.disabled = !view.pins.length;
    wave.textContent = `The wave plot as an image${wave.disabled ? " (pin an area first)" : ""}`;
  });
}
