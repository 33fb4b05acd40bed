// Draws a comparison: its verdict, both arrays, and where they differ.
import { extentOf } from '../../render/axis.js';
import type { Bundle } from '../../render/bundle.js';
import { drawChart } from '../../render/chart.js';
import { folded, heading, headingText, labelled, legend, row, type Heading } from '../../render/figure.js';
import { drawHeatMaps } from '../../render/heat-map.js';
import { bundleOf, caption, tint, type Markup } from '../../render/html.js';
import { alarm } from '../../render/svg.js';
import type { Arguments } from './arguments.js';
import { product, signatureOf } from './array.js';
import type { Compared } from './compare.js';
import { isSmall, readSample } from './elements.js';
import { flagsOf } from './statistics.js';
import { sampleHtml } from './grid.js';
import type { Work } from './jobs.js';
import { lineOf, slicesOf, tileNote } from './picture.js';

const labels = { identical: 'identical', rounding: 'float rounding', tolerated: 'close enough', wrong: 'wrong' };
/** The legend of a map of differences, in the order of the values in `marks`. */
const markKinds = [
  { label: 'same', colour: '#80808030' },
  { label: 'close', colour: '#f0b429' },
  { label: 'wrong', colour: alarm },
];
const markColours = markKinds.map(({ colour }) => colour);

export async function* drawComparison(compared: Compared, { title }: Arguments): Work<Bundle> {
  const { got, want, verdict, tiling } = compared;
  const isWrong = verdict.kind === 'wrong';
  const head: Heading = {
    title,
    badge: { text: labels[verdict.kind], tone: isWrong ? 'bad' : 'good' },
    remark: verdict.sentence.replace(/^identical /, ''),
    figures: verdict.errors.map(([name, figure], i) => [i === 0 ? `largest error: ${name}` : name, figure]),
  };
  const text = headingText({ title, remark: verdict.sentence, figures: head.figures });
  const hasTileForEach = product(tiling.tile) === 1;
  const fits = isSmall(got) && hasTileForEach && product(got.shape) <= 144;
  const body = fits ? yield* valueTables(compared) : pictures(compared);
  const summary = `${signatureOf(got)} against ${signatureOf(want)}`;
  return bundleOf([text], heading(head), isWrong ? body : folded(summary, body));
}

async function* valueTables({ got, want, marks }: Compared): Work<Markup> {
  const background = (index: number) => [undefined, tint.warning, tint.bad][marks[index] ?? 0];
  const [left, right] = [yield* readSample(got), yield* readSample(want)];
  return row(labelled('got', sampleHtml(left, background)), labelled('want', sampleHtml(right, background)));
}

function pictures({ got, tiling, summaries, marks, comparison }: Compared): Markup {
  const { wrong, absolute } = comparison.differences;
  const f = (wrong.first[0] ?? absolute.position) % got.fields.length;
  const suffix = got.fields[f]?.name ? `.${got.fields[f].name}` : '';
  const sides = (['got', 'want'] as const).flatMap((side) => {
    const summary = summaries[side][f];
    if (!summary) return [];
    const flags = flagsOf(got.shape, summary.statistics).map((flag) => flag.text);
    return [{ summary, label: side + suffix + (flags.length ? ` (${flags.join('; ')})` : '') }];
  });

  const isLine = got.shape.length === 1;
  const footer = [legend(markKinds), caption(tileNote(tiling, isLine))];
  if (isLine) {
    const series = sides.map(({ summary, label }, i) => ({ ...lineOf(summary, tiling), label, isDashed: i === 1 }));
    const strip = Array.from(marks, (mark) => markColours[mark] ?? '');
    if (tiling.tile[2] === 1) return [drawChart({ series, width: 640, height: 230, xIsIndex: true, strip }), footer];
    // Two overlapping bands would be unreadable, so each gets its own chart.
    const yRange = extentOf(series.flatMap(({ band }) => (band ? [band.lows, band.highs] : [])));
    const chart = { width: 400, height: 190, xIsIndex: true, yRange, strip };
    const charts = sides.map(({ summary, label }) =>
      labelled(label, drawChart({ ...chart, series: [lineOf(summary, tiling)] })),
    );
    return [row(charts), footer];
  }
  const named = (values: Float64Array, label: string) => slicesOf(values, tiling).map((map) => ({ ...map, label }));
  const maps = sides.flatMap(({ summary, label }) => named(summary.means, label));
  const style = { side: 240, categories: markColours, description: 'map of differences' };
  return [row(drawHeatMaps(maps, { side: 480 }), drawHeatMaps(named(marks, 'where they differ'), style)), footer];
}
