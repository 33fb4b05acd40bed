const threeDigits = (value: number) => (value >= 999.5 ? value.toFixed(0) : value.toPrecision(3));

export function formatSeconds(seconds: number): string {
  if (seconds >= 0.9995) return `${threeDigits(seconds)} s`;
  return seconds >= 0.9995e-3 ? `${threeDigits(seconds * 1e3)} ms` : `${threeDigits(seconds * 1e6)} µs`;
}

/** The largest unit in which `seconds` is at least 1, and the factor that converts seconds to it. */
export function timeUnitOf(seconds: number): [scale: number, unit: string] {
  return seconds >= 1 ? [1, 's'] : seconds >= 1e-3 ? [1e3, 'ms'] : [1e6, 'µs'];
}

export function formatBytes(bytes: number): string {
  const units = ['KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length);
  return power === 0 ? `${bytes} B` : `${Number(threeDigits(bytes / 1024 ** power))} ${units[power - 1]}`;
}

export function formatCount(count: number | bigint): string {
  // The first toLocaleString call takes longer than running an unchanged cell, so whole numbers avoid it.
  const isPlain = typeof count === 'bigint' || Number.isSafeInteger(count);
  return isPlain ? String(count).replace(/\B(?=(\d{3})+$)/g, ',') : count.toLocaleString('en-US');
}

/** `1 thread`, `2,048 threads`. */
export function counted(count: number | bigint, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${Number(count) === 1 ? noun : plural}`;
}

export type Dim3 = readonly [number, number, number];

/** A grid or block without its trailing ones: `256`, `16×16`. */
export function formatShape([x, y, z]: Dim3): string {
  return (z !== 1 ? [x, y, z] : y !== 1 ? [x, y] : [x]).join('×');
}

export function formatPercent(share: number): string {
  return `${share < 0.0995 ? Number((share * 100).toFixed(1)) : Math.round(share * 100)}%`;
}

/** Three digits, or more before the point: `0.0312`, `41.7`, `2,980`. */
export function formatFigure(value: number): string {
  return value >= 999.5 ? formatCount(Math.round(value)) : threeDigits(value);
}

/** Cuts a text to `length` characters, the last of which is then an ellipsis. */
export const truncate = (text: string, length: number) =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;
