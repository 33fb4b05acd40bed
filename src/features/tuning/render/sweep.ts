// What %%tune shows: its progress, the ranked table, and the winner.
import { ranking, type Failed, type Ranked, type SweepRecord } from '../record.js';
import type { SweepProgress } from '../run/sweep.js';
import { variantText } from '../space.js';
import { timeBy, type Amounts } from '../timing.js';
import type { Bundle } from '../../../render/bundle.js';
import { coalescingCell, conflictsCell, countColumns, divergenceCell } from '../../../device/cpu/count-columns.js';
import { folded } from '../../../render/figure.js';
import { caption, escapeHtml, tint } from '../../../render/html.js';
import { renderNote } from '../../../render/note.js';
import { drawSweep } from './sweep-picture.js';
import { renderTable, type Column, type TableCell } from '../../../render/table.js';
import { emulationRemark, formatSpread, formatTime, rateCells, rateColumns, rateSentences } from './timing-figures.js';
import { counted, formatBytes, formatCount, formatFigure, formatSeconds } from '../../../render/units.js';

export interface SweepView extends SweepProgress {
  record: SweepRecord;
  peaks: Amounts;
  /** How many variants --where allows. */
  allowed: number;
  builds: number;
  remarks: readonly string[];
}

/** Rows in plain sight, and rows in all. The saved file has the rest. */
const shown = { ranked: 16, failed: 16, all: 200 };

export function renderSweep(view: SweepView): Bundle {
  const { record, phase, remarks } = view;
  const ranked = ranking(record.results, record.clock);
  const failed = record.results.filter((result) => result.status !== 'ok');
  // One of each kind comes first, so that none is folded out of sight.
  const kinds = failed.filter((one, i) => i === failed.findIndex(({ status }) => status === one.status));
  const someFailed = new Set([...new Set([...kinds, ...failed])].slice(0, shown.failed));
  const main = [...ranked.slice(0, shown.ranked), ...failed.filter((result) => someFailed.has(result))];
  const rest = [...ranked.slice(shown.ranked), ...failed.filter((result) => !someFailed.has(result))];

  const table = main.length > 0 ? tableOf(view, main, ranked[0]) : undefined;
  const hasEnded = phase === 'finished' || phase === 'stopped';
  const more = rest.length > 0 ? `${formatCount(rest.length)} more` : '';
  const others =
    more && (hasEnded ? folded(more, tableOf(view, rest.slice(0, shown.all), ranked[0])['text/html']) : caption(more));
  const footer = [...(record.gpu ? [] : [emulationRemark]), ...(hasEnded ? remarks : [])];
  const status = statusLine(view, failed);
  return {
    'text/plain': [status, table?.['text/plain'], more && `and ${more}`, ...footer].filter(Boolean).join('\n'),
    'text/html':
      `<div style="margin:3px 0">${escapeHtml(status)}</div>` +
      (phase === 'finished' ? '' : progressBar(view.share)) +
      (table?.['text/html'] ?? '') +
      others +
      drawSweep(record) +
      footer.map(caption).join(''),
  };
}

function statusLine({ record, phase, allowed, builds, seconds, share }: SweepView, failed: readonly Failed[]): string {
  const tried = record.results.length;
  const count = tried < allowed ? `${formatCount(tried)} of ${counted(allowed, 'variant')}` : counted(tried, 'variant');
  const statuses = [...new Set(failed.map(({ status }) => status))];
  const losses = statuses.map(
    (status) => `${status}: ${formatCount(failed.filter((one) => one.status === status).length)}`,
  );
  const state = {
    measuring: share > 0.1 && share < 1 ? `About ${Math.ceil((seconds * (1 - share)) / share)} s to go.` : '',
    confirming: 'Measuring the best again.',
    finished: '',
    stopped: 'Stopped: run the cell again to resume.',
  }[phase];
  const where = `on ${record.gpu?.name ?? 'the CPU device'}`;
  return `${count} in ${formatSeconds(seconds)} ${where}, from ${counted(builds, 'build')}${losses.length ? ` (${losses.join(', ')})` : ''}. ${state}`.trim();
}

function progressBar(share: number): string {
  const stop = `${Math.round(share * 100)}%`;
  const fill = `linear-gradient(to right,#2f8fe8 ${stop},${tint.rule} ${stop})`;
  return `<div title="${stop}" style="max-width:480px;height:6px;border-radius:3px;background:${fill}"></div>`;
}

function tableOf({ record, peaks }: SweepView, results: readonly (Ranked | Failed)[], best: Ranked | undefined) {
  const { parameters, clock, gpu } = record;
  const figures: Column[] = [
    { title: 'device time', help: 'The median time for which the GPU was busy' },
    { title: gpu ? 'wall time' : 'emulated time', help: 'The median time until the device has finished' },
    { title: 'spread', help: 'Half the distance between the quartiles' },
    { title: 'to best', help: "Its time as a multiple of the winner's" },
    ...rateColumns,
    { title: 'bytes moved', help: 'Read from and written to global memory' },
    ...[countColumns.coalescing, countColumns.conflicts, countColumns.divergence],
  ];

  function cellsOf(result: Ranked): TableCell[] {
    const time = timeBy(result, clock);
    const ratio = time.median / timeBy(best ?? result, clock).median;
    const { counts } = result;
    return [
      ...[formatTime(result.device), formatTime(result.wall), formatSpread(time)],
      { text: `${formatFigure(ratio)}×`, bar: 1 / ratio },
      ...rateCells(result, result.device ? peaks : {}, time.median),
      ...(counts
        ? [
            formatBytes(counts.bytesRead + counts.bytesWritten),
            coalescingCell(counts),
            conflictsCell(counts),
            divergenceCell(counts),
          ]
        : ['', '', '', '']),
      [result.isTied && 'tie', result.throttled && 'throttled'].filter(Boolean).join(', '),
    ];
  }

  return renderTable({
    columns: [
      { title: 'rank' },
      ...parameters.map(({ name }) => ({ title: name })),
      ...figures,
      { title: '', align: 'left', wraps: true },
    ],
    rows: results.map((result) => {
      const values = parameters.map(({ name }) => result.variant[name] ?? '');
      if (result.status === 'ok')
        return [
          { text: String(result.rank), tint: result.rank === 1 ? 'good' : undefined },
          ...values,
          ...cellsOf(result),
        ];
      return [
        { text: '–', tint: 'bad' },
        ...values,
        ...figures.map(() => ''),
        `${result.status}: ${result.reason.slice(0, 300)}`,
      ];
    }),
  });
}

export function renderWinner(record: SweepRecord, winner: Ranked, peaks: Amounts, lines: readonly string[]): Bundle {
  const time = timeBy(winner, record.clock);
  const ties = ranking(record.results, record.clock).filter(({ rank }, i) => i > 0 && rank === 1);
  const rivals =
    ties.length > 2 ? `${ties.length} others` : ties.map(({ variant }) => variantText(variant)).join(' and ');
  const figures = [
    `median ${formatTime(time)} ${formatSpread(time)}`.trim(),
    ...rateSentences(winner, winner.device ? peaks : {}, time.median),
  ];
  const sentences = [
    `${record.gpu ? 'Winner' : 'Winner in emulation only'}, measured again: ${figures.join('; ')}.`,
    winner.firstMedian && `At first it took ${formatSeconds(winner.firstMedian)}.`,
    rivals && `It ties with ${rivals}: the difference is within the noise.`,
  ];
  return renderNote(sentences.filter(Boolean).join(' '), 'good', lines);
}
