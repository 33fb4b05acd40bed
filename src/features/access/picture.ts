// An array's elements in the colours of the threads that touched them, over the sectors or banks of one request.
import { interpolateTurbo } from 'd3-scale-chromatic';
import { s, type Result } from 'hastscript';
import type { TracedArray } from './trace.js';
import { banks, type Layout, type Request, sectorBytes } from './layout.js';
import { indexedPng, type Rgba } from '../../render/png.js';
import { alarm, characterWidth, ink, picture, raster, rectangle, text } from '../../render/svg.js';

const levels = 255;
const untouched: Rgba = [128, 128, 128, 46];
const efficient = '#2ea043';
const stripWidth = 192;

/** The Turbo colour scale without its dark ends, on which black numbers would not show. */
const palette = Array.from({ length: levels }, (_, i): Rgba => {
  const colour = interpolateTurbo(0.14 + (0.7 * i) / (levels - 1));
  const [red = 0, green = 0, blue = 0] = colour.match(/\d+/g)?.map(Number) ?? [];
  return [red, green, blue, 255];
});

export const threadColours = [0, 0.2, 0.4, 0.6, 0.8, 1].map(
  (share) => `rgb(${palette[Math.round(share * (levels - 1))]?.slice(0, 3).join()})`,
);

interface Drawing {
  array: TracedArray;
  layout: Layout;
  request: Request;
  threadsPerBlock: number;
}

function drawElements({ array, layout, request, threadsPerBlock }: Drawing, left: number, top: number) {
  const { rows, columns, width, threads } = layout;
  const numbered = columns.length <= 33 && rows.length * columns.length <= 272;
  const side = numbered
    ? 17
    : Math.max(4, Math.min(12, Math.floor(stripWidth / Math.max(rows.length, columns.length / 1.04))));
  const box = { left, top, width: columns.length * side, height: rows.length * side };
  const inRequest = new Set(request.touches.map(({ offset }) => Math.floor(offset / array.elementBytes)));

  const pixels = new Uint8Array(rows.length * columns.length);
  const numbers: Result[] = [];
  let outline = '';
  rows.forEach((row, r) =>
    columns.forEach((column, c) => {
      const thread = threads.get(row * width + column);
      pixels[r * columns.length + c] =
        thread === undefined ? 0 : 1 + Math.round((thread / Math.max(1, threadsPerBlock - 1)) * (levels - 1));
      const [x, y] = [left + c * side, top + r * side];
      if (inRequest.has(row * width + column)) outline += `M${x} ${y}h${side}v${side}h-${side}z`;
      if (numbered && thread !== undefined) numbers.push(s('text', { x: x + side / 2, y: y + 11.5 }, thread));
    }),
  );
  const ends = (values: number[]) => [...new Set([0, values.length - 1])];
  const label = (row = 0) => String(width === columns.length && width === 32 && rows.length <= 8 ? row * width : row);
  const parts = [
    raster(box, indexedPng(pixels, columns.length, [untouched, ...palette])),
    s('g', { fill: '#000', fontSize: threadsPerBlock > 1000 ? 7 : 8, textAnchor: 'middle' }, numbers),
    s('path', { d: outline, fill: numbered ? 'none' : '#fff', fillOpacity: 0.7, stroke: '#000', strokeWidth: 1 }),
    ...ends(rows).map((r) => text(left - 4, top + (r + 0.5) * side + 4, label(rows[r]), 'end')),
    ...ends(columns).map((c) => text(left + (c ? box.width : 0), top - 4, String(columns[c]), c ? 'end' : 'start')),
  ];
  return { parts, box };
}

/** A box for each sector, filled where its bytes were accessed. */
function drawSectors({ array, request }: Drawing, left: number, top: number, colour: string) {
  const [perLine, width, height] = [8, 21, 9];
  const scale = width / sectorBytes;
  const parts = [...request.groups.values()].flatMap((offsets, i) => {
    const [line, place] = [Math.floor(i / perLine), i % perLine];
    const box = { left: left + place * (width + 3), top: top + line * (height + 3), width, height };
    const used = offsets.map((offset) => {
      const start = box.left + (offset % sectorBytes) * scale;
      return rectangle({ ...box, left: start, width: array.elementBytes * scale + 0.3 }, { fill: colour });
    });
    return [...used, rectangle(box, { fill: 'none', stroke: ink })];
  });
  return { parts, height: Math.ceil(request.groups.size / perLine) * (height + 3) };
}

/** A column for each bank, as tall as the number of words accessed in it. */
function drawBanks({ request }: Drawing, left: number, top: number, colour: string) {
  const width = stripWidth / banks;
  const unit = Math.min(8, 44 / request.cost);
  const height = unit * request.cost;
  const parts = Array.from({ length: banks }, (_, bank) => {
    const tall = unit * (request.groups.get(bank)?.length ?? 0);
    const box = { left: left + bank * width, top: top + height - tall, width: width - 1, height: tall };
    return [rectangle(box, { fill: colour }), rectangle({ ...box, top: top + height + 1, height: 2 }, { fill: ink })];
  });
  return { parts, height: height + 6 };
}

export function drawAccesses(drawing: Drawing, description: string) {
  const { array, layout, request } = drawing;
  const left =
    Math.ceil(String((layout.rows.at(-1) ?? 0) * (layout.rows.length <= 8 ? 32 : 1)).length * characterWidth) + 6;
  const { parts, box } = drawElements(drawing, left, 15);
  const colour =
    request.cost >= 3 * request.ideal ? alarm : request.cost >= 1.5 * request.ideal ? '#f0b429' : efficient;
  const top = box.top + box.height + 10;
  const strip = (array.space === 'global' ? drawSectors : drawBanks)(drawing, left, top, colour);
  const size = { width: left + Math.max(box.width, stripWidth) + 2, height: top + strip.height };
  return picture(size, description, parts, strip.parts);
}
