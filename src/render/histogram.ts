import { s } from 'hastscript';
import { axisOf, drawAxisBelow, labelWidth, xIn } from './axis.js';
import { coordinate, ink, picture } from './svg.js';

/** Counts in bins of one width, a power of two. */
interface Bins {
  binStart: number;
  binWidth: number;
  bins: readonly number[];
  min: number;
  max: number;
}

const maxBars = 48;

/** Joins neighbouring bins until they are few enough, and for integers at least 1 wide. */
export function barsOf({ binStart, binWidth, bins }: Bins, isInteger: boolean) {
  const used = bins.flatMap((count, i) => (count > 0 ? [{ count, at: binStart / binWidth + i }] : []));
  const span = (used.at(-1)?.at ?? 0) - (used[0]?.at ?? 0);
  const joined = Math.max(2 ** Math.ceil(Math.log2(span / maxBars)), isInteger ? 1 / binWidth : 1, 1);
  const bars = new Map<number, number>();
  for (const { count, at } of used) {
    const start = Math.floor(at / joined) * joined * binWidth;
    bars.set(start, (bars.get(start) ?? 0) + count);
  }
  return { width: joined * binWidth, bars };
}

/** Draws nothing if all values are equal. */
export function drawHistogram(bins: Bins, style: { isInteger: boolean; width: number; height: number }) {
  if (!(bins.min < bins.max)) return undefined;
  const { width: barWidth, bars } = barsOf(bins, style.isInteger);
  // A bar for a single integer is centred on that integer's tick.
  const shift = style.isInteger && barWidth === 1 ? -0.5 : 0;
  const starts = [...bars.keys()];
  const extent = [Math.min(...starts) + shift, Math.max(...starts) + barWidth + shift] as const;
  const axis = axisOf(extent, { count: style.width / 60, isInteger: style.isInteger });
  const margin = Math.max(8, labelWidth(axis) / 2);
  const box = { left: margin, top: 10, width: style.width - 2 * margin, height: style.height - 30 };
  const bottom = box.top + box.height;
  const tallest = Math.max(...bars.values());

  const outlines = [...bars].map(([start, count]) => {
    const left = xIn(box, axis, start + shift);
    const width = Math.max(1, xIn(box, axis, start + shift + barWidth) - left - 0.7) || 1;
    // Even one stray value among millions leaves a mark.
    const height = Math.max(1.5, (count / tallest) * box.height);
    return `M${coordinate(left || 0)} ${bottom}v-${coordinate(height)}h${coordinate(width)}V${bottom}z`;
  });
  return picture(style, 'histogram', [
    s('path', { d: outlines.join(''), fill: '#2f8fe8', opacity: 0.8 }),
    s('path', { d: `M${coordinate(box.left)} ${bottom}h${coordinate(box.width)}`, stroke: ink }),
    drawAxisBelow(box, axis),
  ]);
}
