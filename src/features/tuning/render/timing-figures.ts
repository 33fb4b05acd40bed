// The figures that every table of timings shares.
import type { Summary } from '../statistics.js';
import type { Amounts } from '../timing.js';
import type { Column, TableCell } from '../../../render/table.js';
import { formatFigure, formatPercent, formatSeconds } from '../../../render/units.js';

export const emulationRemark =
  'This is the CPU device: emulated time does not rank GPU speed. The counts hold for a GPU too.';

const rates = [
  { amount: 'bytes', unit: 'GB/s', peak: 'of peak', help: "The share is of the memory's clock times its width" },
  {
    amount: 'flops',
    unit: 'GFLOP/s',
    peak: 'of FP32 peak',
    help: 'The share is of what the FP32 units can do at the highest clock',
  },
] as const;

export const formatSpread = ({ spread, median, count }: Summary) =>
  count > 1 && median > 0 ? `±${formatPercent(spread / median)}` : '';

export const formatTime = (time: Summary | undefined) => (time ? formatSeconds(time.median) : '');

/** `41.7 µs ±2%` */
export const formatWithSpread = (time: Summary) => `${formatTime(time)} ${formatSpread(time)}`.trim();

export const rateColumns: Column[] = rates.map(({ unit, help }) => ({ title: unit, help }));

function ratesOf(amounts: Amounts, peaks: Amounts, seconds: number) {
  return rates.map((rate) => {
    const perSecond = (amounts[rate.amount] ?? NaN) / seconds;
    const share = perSecond / (peaks[rate.amount] ?? NaN);
    return { ...rate, figure: perSecond > 0 && perSecond < Infinity ? formatFigure(perSecond / 1e9) : '', share };
  });
}

export function rateCells(amounts: Amounts, peaks: Amounts, seconds: number): TableCell[] {
  return ratesOf(amounts, peaks, seconds).map(({ figure, share }) =>
    figure && share > 0 ? { text: `${figure} (${formatPercent(share)})`, bar: share, tint: 'good' } : figure,
  );
}

/** `2,980 GB/s, 89% of peak` */
export function rateSentences(amounts: Amounts, peaks: Amounts, seconds: number): string[] {
  return ratesOf(amounts, peaks, seconds).flatMap(({ figure, unit, share, peak }) =>
    figure ? `${figure} ${unit}${share > 0 ? `, ${formatPercent(share)} ${peak}` : ''}` : [],
  );
}
