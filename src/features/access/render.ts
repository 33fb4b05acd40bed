// What %%access shows of one launch.
import type { Trace, TracedArray } from './trace.js';
import { kernelName } from '../../language/signatures.js';
import { layOut, type Request, rowLength, worstRequest } from './layout.js';
import { drawAccesses, threadColours } from './picture.js';
import type { Bundle } from '../../render/bundle.js';
import { conflictsCell, countColumns, divergenceCell, sectorsCell } from '../../device/cpu/count-columns.js';
import { heading, labelled, row } from '../../render/figure.js';
import { caption, escapeHtml } from '../../render/html.js';
import { renderTable } from '../../render/table.js';
import { counted, type Dim3, formatCount, formatShape } from '../../render/units.js';

const mostArrays = 12;
const longestLine = 64;
const verbs = { read: 'read', write: 'written', atomic: 'updated atomically' };

function verdict({ space }: TracedArray, { cost, ideal }: Request): string {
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
  const facts = [
    `${array.space}, rows of ${formatCount(layout.width)}`,
    layout.sharing > 1 && `up to ${counted(layout.sharing, 'thread')} to an element`,
    layout.isPartial && 'drawn in part',
  ].filter(Boolean);
  const cost = verdict(array, request);
  const drawing = drawAccesses(
    { array, layout, request, threadsPerBlock: block[0] * block[1] * block[2] },
    `${title}: ${cost}`,
  );
  return {
    text: `${title} (${facts.join(', ')}): ${cost}`,
    html: labelled(title, `${caption(facts.join(', '))}${drawing}<div style="font-size:90%">${escapeHtml(cost)}</div>`),
  };
}

function linesTable({ lines, grid, countedBlocks }: Trace) {
  const manyCells = new Set(lines.flatMap(({ place }) => place?.cell ?? [])).size > 1;
  const shortened = (text: string) => (text.length > longestLine ? `${text.slice(0, longestLine - 1)}…` : text);
  const blocks = grid[0] * grid[1] * grid[2];
  return renderTable({
    columns: [
      { title: 'line' },
      { title: 'code', align: 'left' },
      { title: 'requests', help: 'How often a warp went to global or shared memory' },
      ...[countColumns.sectors, countColumns.conflicts, countColumns.divergence],
    ],
    rows: lines.map(({ place, counts }) => [
      place ? `${manyCells ? `cell ${place.cell}, ` : ''}${place.line}` : '',
      place ? shortened(place.text.trim()) : 'library code',
      counts.globalRequests + counts.sharedRequests ? formatCount(counts.globalRequests + counts.sharedRequests) : '',
      ...[sectorsCell(counts), conflictsCell(counts), divergenceCell(counts)],
    ]),
    footer: [
      countedBlocks < blocks
        ? `Counted on the CPU device, in ${formatCount(countedBlocks)} of ${counted(blocks, 'block')}.`
        : 'Counted on the CPU device, over the whole grid.',
    ],
  });
}

function key(threads: number): string {
  const ramp = `display:inline-block;width:90px;height:9px;background:linear-gradient(to right,${threadColours.join()})`;
  return (
    `<div style="font-size:85%;margin:3px 0">thread 0 <span style="${ramp}"></span> ${threads - 1}` +
    '<span style="opacity:0.75"> · Outlined in each array is its costliest access by one warp; ' +
    'under it are the sectors or banks that served it.</span></div>'
  );
}

/** `followed` is the block whose accesses were recorded. */
export function renderAccess(trace: Trace, followed: Dim3): Bundle {
  const { kernel, grid, block, arrays, truncated } = trace;
  const subject = `${kernelName(kernel)}<<<${formatShape(grid)}, ${formatShape(block)}>>>`;
  const index = followed.slice(0, grid[2] > 1 ? 3 : grid[1] > 1 ? 2 : 1).join(', ');
  const remark = arrays.length
    ? `what block (${index}) touched${truncated ? ' first' : ''}`
    : `block (${index}) touched no memory`;
  const panels = arrays.slice(0, mostArrays).map((array) => panel(array, trace));
  const more = arrays.length > mostArrays ? `and ${counted(arrays.length - mostArrays, 'further array')}` : '';
  const table = trace.lines.length ? linesTable(trace) : undefined;
  return {
    'text/plain': [`${subject}: ${remark}`, ...panels.map(({ text }) => text), more, table?.['text/plain']]
      .filter(Boolean)
      .join('\n'),
    'text/html': [
      heading({ subject, remark }),
      panels.length ? key(block[0] * block[1] * block[2]) + row(panels.map(({ html }) => html)) : '',
      more && caption(more),
      table?.['text/html'],
    ].join(''),
  };
}
