import { h, type Result } from 'hastscript';
import { bundleOf, caption, tint, type Tint } from './html.js';

export interface Column {
  title: string;
  align?: 'left' | 'right';
  /** The title's tooltip. */
  help?: string;
  /** Whether long text may wrap. */
  wraps?: boolean;
}

/** `bar`, from 0 to 1, fills that share of the cell's background. */
export type TableCell = string | { text: string; tint?: Tint; bar?: number };

export interface Table {
  columns: readonly Column[];
  rows: readonly (readonly TableCell[])[];
  /** Lines of small print under the table. */
  footer?: readonly string[];
}

const textOf = (cell: TableCell | undefined) => (typeof cell === 'object' ? cell.text : (cell ?? ''));

export const renderTable = (table: Table) => bundleOf([tableText(table)], tableHtml(table));

function withoutEmptyColumns({ columns, rows, footer = [] }: Table): Required<Table> {
  const isUsed = columns.map((_, i) => rows.some((row) => textOf(row[i]) !== ''));
  const used = [...columns.keys()].filter((i) => isUsed[i]);
  return {
    columns: columns.filter((_, i) => isUsed[i]),
    rows: rows.map((row) => used.map((i) => row[i] ?? '')),
    footer,
  };
}

export function tableText(table: Table): string {
  const { columns, rows, footer } = withoutEmptyColumns(table);
  const lines = [columns.map((column) => column.title), ...rows.map((row) => row.map(textOf))];
  const widths = columns.map((_, i) => lines.reduce((widest, line) => Math.max(widest, line[i]?.length ?? 0), 0));
  const pad = (text: string, i: number) =>
    columns[i]?.align === 'left' ? text.padEnd(widths[i] ?? 0) : text.padStart(widths[i] ?? 0);
  return [...lines.map((line) => line.map(pad).join('  ').trimEnd()), ...footer].join('\n');
}

export function tableHtml(table: Table): Result {
  const { columns, rows, footer } = withoutEmptyColumns(table);
  const styles = columns.map(
    ({ wraps, align = 'right' }) => `padding:2px 8px;white-space:${wraps ? 'normal' : 'nowrap'};text-align:${align}`,
  );
  const head = columns.map(({ title, help }, i) =>
    h('th', { title: help, style: `${styles[i]};border-bottom:1px solid ${tint.rule}` }, title),
  );
  const td = (cell: TableCell, i: number) => h('td', { style: `${styles[i]}${background(cell)}` }, textOf(cell));
  const body = rows.map((row) => h('tr', row.map(td)));
  const style = 'margin:4px 0;border-collapse:collapse;table-layout:auto';
  const grid = h('table', { style }, h('thead', h('tr', head)), h('tbody', body));
  return h(null, h('div', { style: 'overflow-x:auto' }, grid), footer.map(caption));
}

function background(cell: TableCell): string {
  if (typeof cell === 'string') return '';
  if (cell.bar === undefined) return cell.tint ? `;background-color:${tint[cell.tint]}` : '';
  const stop = `${Math.round(Math.min(1, Math.max(0, cell.bar)) * 100)}%`;
  return `;background:linear-gradient(to right,${tint[cell.tint ?? 'accent']} ${stop},rgba(0,0,0,0) ${stop})`;
}
