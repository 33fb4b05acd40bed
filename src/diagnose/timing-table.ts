// Renders the timing table under a cell that used the GPU.
import { kernelName } from '../language/signatures.js';
import { occupancy, type TimingRow, type Timings } from './timings.js';
import type { Bundle } from '../render/bundle.js';
import { type Column, renderTable, type TableCell } from '../render/table.js';
import { counted, type Dim3, formatBytes, formatCount, formatSeconds, formatShape } from '../render/units.js';

const maxRows = 24;
/** A relative change below this is noise: two runs of the same code can differ by as much. */
const noise = 0.1;

const columns: readonly Column[] = [
  { title: 'GPU work', align: 'left' },
  { title: 'calls' },
  { title: 'total' },
  { title: 'mean' },
  { title: 'change', help: 'The mean, against the last cell that ran a kernel of this name' },
  { title: 'grid' },
  { title: 'block' },
  { title: 'registers', help: 'For each thread' },
  { title: 'shared', help: 'Static and dynamic shared memory, for each block' },
  { title: 'occupancy', help: "The share of a multiprocessor's warps that such blocks can occupy" },
  { title: 'size' },
  { title: 'GB/s' },
];

function change(mean: number, before: number | undefined): TableCell {
  if (!before || !mean) return '';
  const ratio = mean / before;
  if (Math.abs(ratio - 1) < noise) return `${ratio < 1 ? '−' : '+'}${Math.abs(100 * ratio - 100).toFixed(0)}%`;
  const factor = Math.max(ratio, 1 / ratio);
  const text = `${factor.toFixed(factor < 10 ? 2 : 0)}× ${ratio < 1 ? 'faster' : 'slower'}`;
  return { text, tint: ratio < 1 ? 'good' : 'warning' };
}

function rowCells(row: TimingRow, { limits }: Timings, total: number, before: number | undefined): TableCell[] {
  const { name, calls, seconds, bytes, kernel } = row;
  const times = [
    formatCount(calls),
    { text: formatSeconds(seconds), bar: seconds / total },
    formatSeconds(seconds / calls),
  ];
  if (!kernel) {
    const rate = bytes && seconds ? bytes / seconds / 1e9 : undefined;
    const transfer = [bytes ? formatBytes(bytes) : '', rate === undefined ? '' : rate.toFixed(rate < 10 ? 2 : 0)];
    return [name, ...times, ...Array<string>(6).fill(''), ...transfer];
  }
  const shape = (dimensions: Dim3, varied: boolean) => formatShape(dimensions) + (varied ? '*' : '');
  return [
    kernelName(name),
    ...times,
    change(seconds / calls, before),
    shape(kernel.grid, kernel.gridVaried),
    shape(kernel.block, kernel.blockVaried),
    String(kernel.registers),
    formatBytes(kernel.sharedBytes),
    limits ? `${Math.round(100 * occupancy(kernel, limits))}%` : '',
  ];
}

/** Renders the table. `earlier` holds each kernel's previous mean time, by its signature. */
export function renderTimings(
  timings: Timings,
  earlier: ReadonlyMap<string, number>,
  device: string,
  footer: string,
): Bundle {
  const sum = (rows: readonly TimingRow[]) => rows.reduce((seconds, row) => seconds + row.seconds, 0);
  const total = sum(timings.rows);
  const hidden = timings.rows.toSorted((a, b) => b.seconds - a.seconds).slice(maxRows);
  const shown = timings.rows.filter((row) => !hidden.includes(row));
  const clock = timings.method === 'cupti' ? '' : ', timed with events, which add some microseconds to each call';
  return renderTable({
    columns,
    rows: shown.map((row) => rowCells(row, timings, total || 1, earlier.get(row.name))),
    footer: [
      ...(hidden.length
        ? [`${counted(hidden.length, 'shorter row')} left out: ${formatSeconds(sum(hidden))} in all.`]
        : []),
      ...(shown.some(({ kernel }) => kernel?.gridVaried || kernel?.blockVaried)
        ? ['* It varied. This is that of the longest call.']
        : []),
      [`${formatSeconds(total)} on ${device}${clock}`, footer].filter(Boolean).join(' · '),
    ],
  });
}
