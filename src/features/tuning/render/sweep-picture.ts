// A sweep's times as a plot over its one parameter, or as a heat map over the two that matter most.
import { interpolateViridis } from 'd3-scale-chromatic';
import type { Result, SweepRecord } from '../record.js';
import { isNumber, type Parameter } from '../space.js';
import { timeBy } from '../timing.js';
import { drawChart } from '../../../render/chart.js';
import { caption } from '../../../render/html.js';
import { alarm, characterWidth, element, ink, picture, rectangle, text } from '../../../render/svg.js';
import { formatFigure } from '../../../render/units.js';

/** Infinity for a failure. */
type Timed = Pick<Result, 'variant'> & { seconds: number };

/** More values than this cannot be told apart in a map. */
const mostInMap = 64;

export function drawSweep({ parameters, results, clock }: SweepRecord): string {
  const timed = results.map((result) => ({
    ...result,
    seconds: result.status === 'ok' ? timeBy(result, clock).median : Infinity,
  }));
  const times = timed.map(({ seconds }) => seconds).filter(Number.isFinite);
  if (times.length < 2) return '';
  const fastest = times.reduce((a, b) => Math.min(a, b));
  const unit =
    fastest >= 1 ? { scale: 1, name: 's' } : fastest >= 1e-3 ? { scale: 1e3, name: 'ms' } : { scale: 1e6, name: 'µs' };

  // A parameter matters by how far the best time moves with it.
  const weight = (parameter: Parameter) =>
    Math.max(0, ...[...bestBy(timed, [parameter]).values()].filter(Number.isFinite));
  const tried = parameters.map(({ name, values }) => {
    const seen = new Set(results.map(({ variant }) => variant[name]));
    return { name, values: values.filter((value) => seen.has(value)) };
  });
  const varied = tried.filter(({ values }) => values.length > 1);
  const [first, second] = varied
    .map((parameter) => ({ parameter, weight: weight(parameter) }))
    .sort((a, b) => b.weight - a.weight)
    .map(({ parameter }) => parameter);
  if (!first) return '';
  const isPlottable = first.values.every((value) => isNumber(value) && Number.isFinite(Number(value)));
  const pair = second && second.values.length <= mostInMap ? [first, second] : [first];
  const isMap = first.values.length <= mostInMap && (pair.length === 2 || !isPlottable);
  if (!isMap && !isPlottable) return '';

  const drawn = isMap ? pair.sort((a, b) => b.values.length - a.values.length) : [first];
  const best = bestBy(timed, drawn);
  const markup = isMap ? drawMap(best, drawn, fastest, unit.scale) : drawLine(best, first, unit);
  const over = varied.length > drawn.length ? ', the best over the other parameters' : '';
  return markup + caption(`Median time in ${unit.name}${over}.`);
}

const keyOf = (values: readonly (string | undefined)[]) => JSON.stringify(values);

function bestBy(timed: readonly Timed[], parameters: readonly Parameter[]): Map<string, number> {
  const best = new Map<string, number>();
  for (const { variant, seconds } of timed) {
    const key = keyOf(parameters.map(({ name }) => variant[name]));
    best.set(key, Math.min(seconds, best.get(key) ?? Infinity));
  }
  return best;
}

function drawLine(
  best: ReadonlyMap<string, number>,
  { name, values }: Parameter,
  unit: { scale: number; name: string },
): string {
  const tried = values.toSorted((a, b) => Number(a) - Number(b));
  const xs = Float64Array.from(tried, Number);
  const ys = Float64Array.from(tried, (value) => (best.get(keyOf([value])) ?? NaN) * unit.scale);
  const faults = [...xs].filter((_, i) => ys[i] === Infinity);
  const [low = 0, high = 0, middle = 0] = [xs[0], xs.at(-1), xs[xs.length >> 1]];
  const logX = low > 0 && high / low >= 8 && middle < (low + high) / 3;
  return drawChart({ series: [{ xs, ys, faults }], width: 480, height: 220, logX, axes: [name, unit.name] });
}

function drawMap(
  best: ReadonlyMap<string, number>,
  [across, down]: readonly Parameter[],
  fastest: number,
  scale: number,
): string {
  const [columns, rows] = [across?.values ?? [], down?.values ?? ['']];
  const widest = (labels: readonly string[]) => Math.max(...labels.map((label) => label.length)) * characterWidth;
  const [width, height] = [
    Math.min(Math.max(52, widest(columns) + 8), 720 / columns.length),
    Math.min(24, 480 / rows.length),
  ];
  const left = widest([...rows, down?.name ?? '']) + 12;
  const top = down ? 18 : 2;
  const slowest = Math.max(...[...best.values()].filter(Number.isFinite));

  const cells = rows.flatMap((row, j) =>
    columns.map((column, i) => {
      const seconds = best.get(keyOf(down ? [column, row] : [column]));
      const box = { left: left + i * width, top: top + j * height, width: width - 1, height: height - 1 };
      if (seconds === undefined) return rectangle(box, { fill: ink, opacity: 0.1 });
      const label = (words: string, fill: string) =>
        width >= 36 && height >= 13
          ? element('g', { fill }, text(box.left + width / 2, box.top + height / 2 + 3.5, words))
          : '';
      if (seconds === Infinity) return rectangle(box, { fill: alarm, opacity: 0.2 }) + label('×', alarm);
      // A map of differences that are only noise should look even, so the scale spans a fifth at least.
      const speed = 1 - Math.log(seconds / fastest) / Math.log(Math.max(1.2, slowest / fastest));
      return (
        rectangle(box, { fill: interpolateViridis(speed) }) +
        label(formatFigure(seconds * scale), speed > 0.6 ? '#000' : '#fff')
      );
    }),
  );
  const bottom = top + rows.length * height;
  const [everyColumn, everyRow] = [Math.ceil((widest(columns) + 4) / width), Math.ceil(13 / height)];
  return picture(left + columns.length * width + 4, bottom + 32, 'heat map of the sweep', [
    ...cells,
    ...columns.map((column, i) => (i % everyColumn ? '' : text(left + (i + 0.5) * width, bottom + 12, column))),
    ...rows.map((row, j) => (j % everyRow ? '' : text(left - 6, top + (j + 0.5) * height + 3.5, row, 'end'))),
    text(left + (columns.length * width) / 2, bottom + 27, across?.name ?? ''),
    text(left - 6, 11, down?.name ?? '', 'end'),
  ]);
}
