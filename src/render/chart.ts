// Line and scatter plots.
import { h, s } from 'hastscript';
import { axisOf, drawAxisBelow, drawLabelsLeft, extentOf, labelWidth, xIn, yIn, type Axis } from './axis.js';
import { legend } from './figure.js';
import { indexedPng, rgbaOf } from './png.js';
import { alarm, coordinate, ink, picture, raster, rectangle, text, type Box } from './svg.js';

export interface Series {
  label?: string;
  xs: Float64Array;
  ys: Float64Array;
  /** The range of the values that each point summarises. */
  band?: { lows: Float64Array; highs: Float64Array };
  /** The x positions of values that are not finite, each marked by a red line. */
  nonFinite?: readonly number[];
  isDashed?: boolean;
}

interface Chart {
  series: readonly Series[];
  width: number;
  height: number;
  isScatter?: boolean;
  logX?: boolean;
  logY?: boolean;
  xIsIndex?: boolean;
  yRange?: readonly [number, number];
  /** The names of x and y. */
  axes?: readonly [string, string];
  /** Colours spread evenly along x, in a bar under the plot. */
  strip?: readonly string[];
}

interface Plot {
  box: Box;
  x: Axis;
  y: Axis;
}

// Of medium lightness, so that each shows on a light page and on a dark one.
const colours = '#2f8fe8 #f28e2b #35a853 #e0529c #9467e0 #17b3c1 #c9a800 #e15759 #a0785a #8c8c8c'.split(' ');
const colourOf = (index: number) => colours[index % colours.length] ?? alarm;
/** Beyond this many, points are drawn into a bitmap, whose size does not grow with their number. */
const maxVectorPoints = 3000;
const maxMarkedPoints = 40;

export function drawChart(chart: Chart) {
  const { series, width, height, axes: [xName, yName] = ['', ''], strip } = chart;
  const ys = series.flatMap((one) => (one.band ? [one.band.lows, one.band.highs, one.ys] : [one.ys]));
  const yStyle = { count: Math.max(2, height / 55), isLog: chart.logY, isRounded: !chart.yRange };
  const y = axisOf(chart.yRange ?? extentOf(ys, chart.logY), yStyle);
  const xs = series.map((one) => one.xs);
  const [first, last] = extentOf(xs, chart.logX);
  const xStyle = { count: width / 90, isLog: chart.logX, isInteger: chart.xIsIndex, isRounded: !chart.xIsIndex };
  const x = axisOf([chart.xIsIndex && !chart.logX ? 0 : first, last], xStyle);

  const left = Math.ceil(labelWidth(y)) + (yName ? 28 : 10);
  const stripHeight = strip ? 16 : 0;
  const right = Math.max(12, labelWidth(x) / 2);
  const box = { left, top: 10, width: width - left - right, height: height - (xName ? 48 : 30) - stripHeight };
  const plot = { box, x, y };
  const bottom = box.top + box.height;

  const isDense = chart.isScatter && series.reduce((total, one) => total + one.xs.length, 0) > maxVectorPoints;
  const draw = (one: Series, i: number) =>
    chart.isScatter ? drawDots(plot, one, colourOf(i), 0.7) : drawLine(plot, one, colourOf(i));
  const marks = isDense ? drawBitmap(plot, series) : series.map(draw);
  const inside = { left: box.left - 4, top: box.top - 4, width: box.width + 8, height: box.height + 8 };
  const image = picture(chart, chart.isScatter ? 'scatter plot' : 'line plot', [
    s('clipPath', { id: 'plot' }, rectangle(inside)),
    drawGridLines(box, chart.xIsIndex ? undefined : x, y),
    drawLabelsLeft(box, y),
    drawAxisBelow(box, x, bottom + stripHeight),
    s('g', { clipPath: 'url(#plot)' }, marks, ...series.map((one) => drawNonFinite(plot, one))),
    strip && drawStrip({ ...box, top: bottom + 4, height: stripHeight - 4 }, strip),
    xName && text(box.left + box.width / 2, height - 4, xName),
    yName && s('g', { transform: 'rotate(-90)' }, text(-box.top - box.height / 2, 12, yName)),
  ]);
  const entries = series.flatMap(({ label }, i) => (label === undefined ? [] : [{ label, colour: colourOf(i) }]));
  return h('div', { style: 'max-width:100%' }, legend(entries), image);
}

function drawGridLines(box: Box, x: Axis | undefined, y: Axis) {
  const horizontal = (top: number) => `M${coordinate(box.left)} ${coordinate(top)}h${coordinate(box.width)}`;
  const vertical = (left: number) => `M${coordinate(left)} ${box.top}v${coordinate(box.height)}`;
  const lines = [
    ...y.ticks.map(({ value }) => horizontal(yIn(box, y, value))),
    ...(x?.ticks.map(({ value }) => vertical(xIn(box, x, value))) ?? []),
  ];
  return [
    s('path', { d: lines.join(''), stroke: ink, strokeOpacity: 0.2 }),
    s('path', { d: horizontal(box.top + box.height), stroke: ink }),
  ];
}

/** Splits a line at the points that cannot be drawn. Each point of a segment has an `x y` pair for each track. */
function segments({ box, x, y }: Plot, xs: Float64Array, ...tracks: Float64Array[]): string[][][] {
  const found: string[][][] = [];
  let isOpen = false;
  xs.forEach((value, i) => {
    const across = xIn(box, x, value);
    const ups = tracks.map((track) => Math.max(-1e5, Math.min(1e5, yIn(box, y, track[i] ?? NaN))));
    const isPlaced = !Number.isNaN(across) && !ups.some(Number.isNaN);
    if (isPlaced && !isOpen) found.push([]);
    if (isPlaced) found.at(-1)?.push(ups.map((up) => `${coordinate(across)} ${coordinate(up)}`));
    isOpen = isPlaced;
  });
  return found;
}

function drawLine(plot: Plot, series: Series, colour: string) {
  const { xs, ys, band } = series;
  const outlines = (band ? segments(plot, xs, band.highs, band.lows) : []).map(
    (points) => `M${[...points.map(([high]) => high), ...points.map(([, low]) => low).reverse()].join(' ')}z`,
  );
  // A step of no length makes a lone point visible.
  const lines = segments(plot, xs, ys).map((points) => `M${points.flat().join(' ')}h0`);
  const stroke = { stroke: colour, strokeLineJoin: 'round', strokeLineCap: 'round' };
  const pen = { strokeWidth: xs.length > 300 ? 1.2 : 1.8, strokeDashArray: series.isDashed ? '4 4' : undefined };
  return [
    band && s('path', { d: outlines.join(''), fill: colour, ...stroke, strokeWidth: 0.6, opacity: 0.3 }),
    s('path', { d: lines.join(''), fill: 'none', ...stroke, ...pen }),
    xs.length <= maxMarkedPoints ? drawDots(plot, series, colour, 1) : undefined,
  ];
}

function drawDots(plot: Plot, { xs, ys }: Series, stroke: string, opacity: number) {
  const points = segments(plot, xs, ys).flat(2);
  const d = points.map((point) => `M${point}h0`).join('');
  return s('path', { d, stroke, strokeWidth: xs.length > 300 ? 3.5 : 6, strokeLineCap: 'round', opacity });
}

function drawNonFinite({ box, x }: Plot, { nonFinite = [] }: Series) {
  const places = new Set(nonFinite.map((value) => Math.round(xIn(box, x, value))).filter(Number.isFinite));
  const d = [...places].map((across) => `M${across} ${box.top}v${box.height}`).join('');
  return d && s('path', { d, stroke: alarm, opacity: places.size > 20 ? 0.3 : 0.9 });
}

function drawStrip(box: Box, strip: readonly string[]) {
  const palette = [...new Set(strip)];
  const pixels = Uint8Array.from(strip, (colour) => palette.indexOf(colour));
  return raster(box, indexedPng(pixels, strip.length, palette.map(rgbaOf)));
}

/** A dense scatter plot. A pixel has the colour of the last series that hit it, and each hit adds opacity. */
function drawBitmap({ box, x, y }: Plot, series: readonly Series[]) {
  const [width, height] = [Math.round(box.width), Math.round(box.height)];
  const opacities = [110, 150, 185, 215, 238, 255];
  const pixels = new Uint8Array(width * height);
  series.forEach(({ xs, ys }, index) => {
    const [faintest, solid] = [1 + index * opacities.length, (index + 1) * opacities.length];
    const side = xs.length > 30_000 ? 1 : 2;
    xs.forEach((value, i) => {
      const column = Math.round(x.share(value) * (width - side));
      const line = Math.round((1 - y.share(ys[i] ?? NaN)) * (height - side));
      if (!(column >= 0 && column <= width - side && line >= 0 && line <= height - side)) return;
      for (let corner = 0; corner < side * side; corner++) {
        const at = (line + (corner >> 1)) * width + column + (corner & 1);
        pixels[at] = Math.min(solid, Math.max(faintest, (pixels[at] ?? 0) + 1));
      }
    });
  });
  const shades = series.flatMap((_, i) => opacities.map((alpha) => rgbaOf(colourOf(i) + alpha.toString(16))));
  return raster(box, indexedPng(pixels, width, [[0, 0, 0, 0], ...shades]));
}
