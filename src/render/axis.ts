import { scaleLinear, scaleLog } from 'd3-scale';
import { s } from 'hastscript';
import { formatRoughly } from './scalar.js';
import { coordinate, ink, text, widestText, type Box } from './svg.js';

export interface Axis {
  /** A value's position, from 0 at the low end to 1 at the high end. NaN if the scale cannot show it. */
  share(value: number): number;
  ticks: { value: number; label: string }[];
}

interface AxisStyle {
  /** About how many ticks. */
  count: number;
  isLog?: boolean;
  isInteger?: boolean;
  /** Whether the ends move out to round numbers. */
  isRounded?: boolean;
}

/** The least and greatest finite values; of positive ones only for a log scale. */
export function extentOf(groups: Iterable<Iterable<number>>, isLog = false): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const values of groups) {
    for (const value of values) {
      if (!Number.isFinite(value) || (isLog && value <= 0)) continue;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
  return low <= high ? [low, high] : isLog ? [1, 10] : [0, 1];
}

/** A range that a scale can use: a single value gets a margin, and the width stays finite. */
export function widened([low, high]: readonly [number, number], isLog = false): [number, number] {
  const clamp = (value: number) => Math.min(Math.max(value, isLog ? 1e-280 : -1e300), 1e300);
  const [from, to] = [clamp(low), clamp(high)];
  if (to - from > Math.abs(from) * 1e-14 && to - from > 1e-300) return [from, to];
  const margin = Math.abs(from) > 1e-300 ? Math.abs(from) / 2 : 1;
  return isLog ? [from / 2, to * 2] : [from - margin, to + margin];
}

function tickLabel(value: number, largest: number, isLog: boolean): string {
  const size = isLog ? Math.abs(value) : largest;
  const plain = formatRoughly(value, 15);
  if (value === 0 || size < (isLog ? 1e3 : 1e4)) return plain;
  const [scale, suffix] = size >= 1e9 ? [1e9, 'G'] : size >= 1e6 ? [1e6, 'M'] : [1e3, 'k'];
  const short =
    size >= 1e12 ? Number(plain).toExponential().replace('+', '') : formatRoughly(value / scale, 15) + suffix;
  return short.length < plain.length ? short : plain;
}

export function axisOf(extent: readonly [number, number], style: AxisStyle): Axis {
  const { count, isLog = false } = style;
  const scale = (isLog ? scaleLog() : scaleLinear()).domain(widened(extent, isLog));
  if (style.isRounded && !isLog) scale.nice(count * 3);
  if (style.isRounded && isLog) scale.range([0.04, 0.96]);
  const [low = 0, high = 1] = scale.domain();

  // One tick alone gives no scale.
  const ticks = [count, count * 1.5, count * 2.5].map((about) => scale.ticks(about)).find(({ length }) => length > 1);
  let values = (ticks ?? []).filter((value) => !style.isInteger || Number.isInteger(value));
  if (isLog && high / low >= 10) {
    const leading = high / low >= 300 ? ['1'] : ['1', '2', '5'];
    values = values.filter((value) => leading.includes(value.toExponential(0).charAt(0)));
  }
  const largest = Math.max(-low, high);
  return {
    share: (value) => (Number.isFinite(value) && (!isLog || value > 0) ? scale(value) : NaN),
    ticks: values.map((value) => ({ value, label: tickLabel(value, largest, isLog) })),
  };
}

/** The width of an axis's widest label, in pixels. */
export const labelWidth = (axis: Axis) => widestText(axis.ticks.map((tick) => tick.label));

export const xIn = (box: Box, axis: Axis, value: number) => box.left + axis.share(value) * box.width;
export const yIn = (box: Box, axis: Axis, value: number) => box.top + (1 - axis.share(value)) * box.height;

/** Ticks under the box, less any whose labels would touch. */
export function drawAxisBelow(box: Box, axis: Axis, baseline = box.top + box.height) {
  const every = Math.ceil(((labelWidth(axis) + 8) * (axis.ticks.length - 1)) / box.width) || 1;
  const ticks = axis.ticks
    .filter((_, i) => i % every === 0)
    .map((tick) => ({ ...tick, x: xIn(box, axis, tick.value) }));
  const marks = ticks.map(({ x }) => `M${coordinate(x)} ${coordinate(baseline)}v4`).join('');
  return [s('path', { d: marks, stroke: ink }), ...ticks.map(({ x, label }) => text(x, baseline + 15, label))];
}

export const drawLabelsLeft = (box: Box, axis: Axis) =>
  axis.ticks.map(({ value, label }) => text(box.left - 6, yIn(box, axis, value) + 4, label, 'end'));
