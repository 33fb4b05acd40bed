// What %%access shows of one launch.
import { h } from 'hastscript';
import type { Trace, TracedArray } from './trace.js';
import { kernelName } from '../../language/signatures.js';
import { layOut, type Request, rowLength, worstRequest } from './layout.js';
import { drawAccesses, threadColours } from './picture.js';
import type { Bundle } from '../../render/bundle.js';
import { conflictsCell, countColumns, divergenceCell, sectorsCell } from '../../device/cpu/count-columns.js';
import { heading, labelled, row } from '../../render/figure.js';
import { bundleOf, caption } from '../../render/html.js';
import { tableHtml, tableText, type Table } from '../../render/table.js';
import { counted, type Dim3, formatCount, formatShape, truncate } from '../../render/units.js';

const maxArrays = 12;
const maxCodeLength = 64;
const verbs = { read: 'read', write: 'written', atomic: 'updated atomically' };

const volumeOf = ([x, y, z]: Dim3) => x * y * z;

function costText({ space }: TracedArray, { cost, ideal }: Request): string {
  if (space === 'shared') return cost > ideal ? `${Math.ceil(cost / ideal)}-way bank conflict` : 'no bank conflict';
  return counted(cost, 'sector') + (cost > ideal ? `, where ${ideal} would do` : '');
}

function panel(array: TracedArray, { arrays, block }: Trace) {
  const uses = arrays.filter(
    (other) => other.base === array.base && other.name === array.name && other.elementBytes === array.elementBytes,
  );
  const layout = layOut(array, rowLength(uses, block));
  const request = worstRequest(array);
  const title = `${array.name} ${verbs[array.kind]}`;
  const details = [
    `${array.space}, rows of ${formatCount(layout.width)}`,
    layout.sharing > 1 && `up to ${counted(layout.sharing, 'thread')} to an element`,
    layout.isPartial && 'drawn in part',
  ].filter(Boolean);
  const cost = costText(array, request);
  const drawing = drawAccesses({ array, layout, request, threadsPerBlock: volumeOf(block) }, `${title}: ${cost}`);
  return {
    text: `${title} (${details.join(', ')}): ${cost}`,
    html: labelled(title, caption(details.join(', ')), drawing, h('div', { style: 'font-size:90%' }, cost)),
  };
}

function linesTable({ lines, grid, countedBlocks }: Trace): Table {
  const manyCells = new Set(lines.flatMap(({ place }) => place?.cell ?? [])).size > 1;
  const blocks = volumeOf(grid);
  return {
    columns: [
      { title: 'line' },
      { title: 'code', align: 'left' },
      { title: 'requests', help: 'How often a warp went to global or shared memory' },
      ...[countColumns.sectors, countColumns.conflicts, countColumns.divergence],
    ],
    rows: lines.map(({ place, counts }) => [
      place ? `${manyCells ? `cell ${place.cell}, ` : ''}${place.line}` : '',
      place ? truncate(place.text.trim(), maxCodeLength) : 'library code',
      counts.globalRequests + counts.sharedRequests ? formatCount(counts.globalRequests + counts.sharedRequests) : '',
      ...[sectorsCell(counts), conflictsCell(counts), divergenceCell(counts)],
    ]),
    footer: [
      countedBlocks < blocks
        ? `Counted on the CPU device, in ${formatCount(countedBlocks)} of ${counted(blocks, 'block')}.`
        : 'Counted on the CPU device, over the whole grid.',
    ],
  };
}

function threadLegend(threads: number) {
  const ramp = `display:inline-block;width:90px;height:9px;background:linear-gradient(to right,${threadColours.join()})`;
  const help =
    ' · Outlined in each array is its costliest access by one warp; under it are the sectors or banks that served it.';
  const scale = ['thread 0 ', h('span', { style: ramp }), ` ${threads - 1}`];
  return h('div', { style: 'font-size:85%;margin:3px 0' }, scale, h('span', { style: 'opacity:0.75' }, help));
}

/** `followed` is the block whose accesses were recorded. */
export function renderAccess(trace: Trace, followed: Dim3): Bundle {
  const { kernel, grid, block, arrays, truncated } = trace;
  const subject = `${kernelName(kernel)}<<<${formatShape(grid)}, ${formatShape(block)}>>>`;
  const index = followed.slice(0, grid[2] > 1 ? 3 : grid[1] > 1 ? 2 : 1).join(', ');
  const remark = arrays.length
    ? `what block (${index}) touched${truncated ? ' first' : ''}`
    : `block (${index}) touched no memory`;
  const panels = arrays.slice(0, maxArrays).map((array) => panel(array, trace));
  const more = arrays.length > maxArrays ? `and ${counted(arrays.length - maxArrays, 'further array')}` : '';
  const table = trace.lines.length ? linesTable(trace) : undefined;
  const pictures = panels.length ? [threadLegend(volumeOf(block)), row(panels.map(({ html }) => html))] : [];
  return bundleOf(
    [`${subject}: ${remark}`, ...panels.map(({ text }) => text), more, table && tableText(table)],
    [heading({ subject, remark }), pictures, caption(more), table && tableHtml(table)],
  );
}
