import fc from 'fast-check';
import { decode } from 'fast-png';
import { describe, expect, it } from 'vitest';
import { axisOf } from '../../../src/render/axis.js';
import { drawChart } from '../../../src/render/chart.js';
import { heading, labelled, legend } from '../../../src/render/figure.js';
import { drawHeatMaps } from '../../../src/render/heat-map.js';
import { barsOf } from '../../../src/render/histogram.js';
import { serialize } from '../../../src/render/html.js';
import { renderListing } from '../../../src/features/listing/render.js';
import { drawPixels } from '../../../src/render/png.js';
import { renderTable } from '../../../src/render/table.js';
import { renderGrid } from '../../../src/features/show/value-grid.js';

const svgOf = (markup: string) => decodeURIComponent(/src="data:image\/svg[^,]*,([^"]*)"/.exec(markup)?.[1] ?? '');
const pngOf = (markup: string) => decode(Buffer.from(/png;base64,([\w+/=]+)/.exec(markup)?.[1] ?? '', 'base64'));
const numbers = (...values: number[]) => Float64Array.from(values);

describe('an axis', () => {
  it('has round ticks', () => {
    expect(axisOf([0, 1], { count: 5 }).ticks.map(({ value }) => value)).toEqual([0, 0.2, 0.4, 0.6, 0.8, 1]);
    expect(axisOf([1, 1e4], { count: 5, isLog: true }).ticks.map(({ value }) => value)).toEqual([1, 10, 100, 1e3, 1e4]);
  });

  it('never gives two ticks one label', () => {
    const finite = fc.double({ min: -1e300, max: 1e300, noNaN: true });
    fc.assert(
      fc.property(finite, fc.double({ min: 0, max: 10, noNaN: true }), (low, share) => {
        const labels = axisOf([low, low + Math.abs(low) * share], { count: 5 }).ticks.map(({ label }) => label);
        expect(new Set(labels).size).toBe(labels.length);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

it('draws a chart of any doubles with finite coordinates', () => {
  const points = fc.array(fc.tuple(fc.double(), fc.double()), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(points, fc.boolean(), fc.boolean(), (pairs, isLog, isScatter) => {
      const series = [{ xs: numbers(...pairs.map(([x]) => x)), ys: numbers(...pairs.map(([, y]) => y)) }];
      const svg = svgOf(serialize(drawChart({ series, width: 600, height: 300, logX: isLog, logY: isLog, isScatter })));
      expect(svg).toMatch(/^<svg/);
      expect(svg).not.toMatch(/NaN|Infinity|undefined/);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it('maps the least value to the first colour, the greatest to the last, and NaN to red', () => {
  const map = { values: numbers(-2, 0, 2, NaN), down: 2, across: 2, rows: 2, columns: 2 };
  const { data, palette } = pngOf(svgOf(serialize(drawHeatMaps([map], { side: 200 }))));
  expect([...data]).toEqual([0, 127, 254, 255]);
  expect(palette?.[255]?.slice(0, 3)).toEqual([255, 45, 85]);
});

it('enlarges a small image without blurring it', () => {
  const { width, height, data } = pngOf(
    serialize(drawPixels([{ values: numbers(0, 1), range: [0, 1] }], 2, 1, 'grey')),
  );
  expect([width, height, data[159], data[160]]).toEqual([320, 160, 0, 255]);
});

it('keeps every count when it joins the bins of a histogram', () => {
  const bins = Array.from({ length: 256 }, (_, i) => i);
  const { width, bars } = barsOf({ binStart: -64, binWidth: 0.5, bins, min: -63.5, max: 63.9 }, false);
  expect([width, bars.size, [...bars.values()].reduce((a, b) => a + b)]).toEqual([4, 32, (255 * 256) / 2]);
});

it("keeps the user's text as text", () => {
  const text = `"><img src=x onerror='f()'>$x$`;
  const place = { cell: 1, line: 1, text };
  const chart = drawChart({
    series: [{ label: text, xs: numbers(0), ys: numbers(0) }],
    width: 300,
    height: 200,
    axes: [text, text],
  });
  const trees = [
    heading({ title: text, subject: text, remark: text, flags: [{ text, tone: 'bad' }], figures: [[text, text]] }),
    labelled(text, ''),
    legend([{ label: text, colour: '#000000' }]),
    renderGrid({ corner: text, columns: [text], rows: [{ label: text, cells: [{ text, exact: `${text}!` }] }] }),
    chart,
  ];
  const outputs = [
    ...trees.map((tree) => serialize(tree)),
    renderTable({ columns: [{ title: text, help: text }], rows: [[text]], footer: [text] })['text/html'],
    renderListing({ subject: text }, [{ place, lines: [{ text, isLabel: false }] }])['text/html'],
    svgOf(serialize(chart)),
  ];
  for (const markup of outputs) {
    expect(markup).toContain('onerror');
    // JupyterLab would set what stands between dollar signs as mathematics.
    expect(markup).not.toMatch(/<img src=x|\$/);
  }
});
