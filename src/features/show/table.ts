// icuda::table: columns from any containers, side by side.
import { usageError } from '../../base/failure.js';
import type { Bundle } from '../../render/bundle.js';
import { titled } from '../../render/figure.js';
import { formatRounded, type Scalar } from '../../render/scalar.js';
import { renderTable } from '../../render/table.js';
import { counted, formatCount } from '../../render/units.js';
import { misuse, type Arguments, type Subject } from './arguments.js';
import { checkedArray, isNumeric, product } from './array.js';
import { maxFieldsShown, upTo } from './elements.js';
import { read, type Work } from './jobs.js';
import { valueText } from './value-text.js';
import { textOf, type Value } from '../../runtime/protocol/value.js';

const maxRows = 1000;

interface Column {
  title: string;
  align: 'left' | 'right';
  /** The first cells of a column that has `count`. */
  cells: string[];
  count: number;
}

export async function* table(given: Arguments): Work<Bundle> {
  const columns: Column[] = [];
  for (const subject of given.subjects) columns.push(...(yield* columnsOf(subject, given.sizes)));
  const counts = new Set(columns.map((column) => column.count));
  if (columns.length === 0) throw misuse('table', 'needs at least one column');
  if (counts.size > 1) {
    throw usageError(`icuda::table needs columns of one length, but they have ${[...counts].join(' and ')} rows`);
  }
  if (given.texts.length > columns.length && !counts.has(0)) {
    throw misuse('table', `was given ${counted(given.texts.length, 'title')} for ${counted(columns.length, 'column')}`);
  }
  const named = columns.map((column, i) => ({ ...column, title: given.texts[i] ?? column.title }));
  return titled(draw(named, maxRows), given.title);
}

/** A table of structs that cannot be read as an array of plain fields, such as those with strings. */
export async function* recordTable(value: Value): Work<Bundle | undefined> {
  if (value.kind !== 'list' || value.items[0]?.kind !== 'record') return undefined;
  return draw(yield* columnsOf(value, []), 100);
}

function draw(columns: readonly Column[], limit: number): Bundle {
  const { count = 0, cells = [] } = columns[0] ?? {};
  const shown = Math.min(cells.length, limit);
  if (count === 0) return { 'text/plain': 'A table with no rows' };
  return renderTable({
    columns,
    rows: upTo(shown).map((row) => columns.map((column) => column.cells[row] ?? '')),
    footer: shown < count ? [`The first ${formatCount(shown)} of ${counted(count, 'row')}`] : [],
  });
}

const scalarText = (scalar: Scalar) => textOf({ kind: 'scalar', ...scalar }) ?? formatRounded(scalar);

async function* columnsOf(subject: Subject, sizes: readonly number[]): Work<Column[]> {
  if ('count' in subject && subject.count === 0) return [{ title: '', align: 'right', cells: [], count: 0 }];
  if (subject.kind !== 'list' && subject.kind !== 'set' && subject.kind !== 'map') {
    return yield* arrayColumns(subject, sizes);
  }
  const count = Math.min(subject.count ?? 0, sizes[0] ?? Infinity);
  const columns: Column[] = [];
  for (const [row, item] of subject.items.slice(0, count).entries()) {
    const parts = item.kind === 'record' || item.kind === 'tuple' || item.kind === 'list' ? item.items : [item];
    for (const [i, part] of parts.entries()) {
      const align = textOf(part) === undefined ? 'right' : 'left';
      const column = (columns[i] ??= { title: part.name ?? '', align, cells: [], count });
      column.cells[row] = part.kind === 'scalar' ? scalarText(part) : (textOf(part) ?? (yield* valueText(part)));
    }
  }
  return columns;
}

async function* arrayColumns(subject: Subject, sizes: readonly number[]): Work<Column[]> {
  const array = checkedArray('table', subject, sizes);
  const [count = 0, ...inner] = array.shape;
  const width = product(inner);
  if (width * array.fields.length > maxFieldsShown) {
    throw usageError(`icuda::table takes up to ${maxFieldsShown} columns from an array; icuda::show has no limit`);
  }
  const rows = upTo(Math.min(count, maxRows));
  const elements = yield* read(array, upTo(rows.length * width));
  return upTo(width).flatMap((x) =>
    array.fields.map((field, f): Column => {
      const cells = rows.flatMap((row) => elements[row * width + x]?.[f] ?? []).map(scalarText);
      return { title: field.name, align: isNumeric(field) ? 'right' : 'left', cells, count };
    }),
  );
}
