// An array's statistics as text, and flags for NaNs, infinities and all zeros.
import type { Flag } from '../../render/figure.js';
import { formatNumber, formatRoughly } from '../../render/scalar.js';
import { counted, formatBytes, formatCount } from '../../render/units.js';
import { indexText, isPitched, placeOf, product, type ArrayView, type Field } from './array.js';
import type { Statistics } from './jobs.js';

/** `device memory, 469 KiB` */
export function storageText(array: ArrayView): string {
  const pitch = isPitched(array) ? `, pitch ${formatCount(array.rowPitch)} B` : '';
  return `${placeOf(array.memory)}, ${formatBytes(product(array.shape) * array.stride)}${pitch}`;
}

export const statisticNames = ['min', 'max', 'mean', 'std'];

/** In the order of `statisticNames`. */
export function statisticTexts(field: Field, { finite, min, max, mean, deviation }: Statistics): string[] {
  if (finite === 0) return [];
  // The mean needs enough digits to tell it from the ends.
  const digits = Math.min(15, Math.max(6, Math.ceil(Math.log10(Math.abs(mean) / (max - min || Infinity))) + 3));
  return [formatNumber(min, field), formatNumber(max, field), formatRoughly(mean, digits), formatRoughly(deviation, 4)];
}

export function namedStatistics(field: Field, statistics: Statistics): [string, string][] {
  return statisticTexts(field, statistics).map((text, i) => [statisticNames[i] ?? '', text]);
}

export function flagsOf(shape: readonly number[], statistics: Statistics): Flag[] {
  const total = product(shape);
  const { zeros, nans, infinities, firstNan = 0, firstInfinity = 0 } = statistics;
  const some = (count: number, first: number, noun: string, plural: string): Flag[] => {
    if (count === 0) return [];
    const where = `${count === 1 ? '' : 'first '}at ${indexText(shape, first)}`;
    return [{ tone: 'bad', text: count === total ? `all ${noun}` : `${counted(count, noun, plural)}, ${where}` }];
  };
  return [
    ...some(nans, firstNan, 'NaN', 'NaNs'),
    ...some(infinities, firstInfinity, 'infinity', 'infinities'),
    ...(zeros === total ? [{ tone: 'warning', text: 'all zero' } as const] : []),
  ];
}
