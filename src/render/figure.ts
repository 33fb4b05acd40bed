// Headings, labels, legends and layout for pictures and tables.
import { h, type Result } from 'hastscript';
import type { Bundle } from './bundle.js';
import { serialize, tint, type Markup, type Tint } from './html.js';

/** A short text on a coloured background. */
export interface Flag {
  text: string;
  tone: Tint;
}

export interface Heading {
  /** The title that the user gave. */
  title?: string;
  badge?: Flag;
  /** What is shown, such as a type or a kernel's name, in a monospace font. */
  subject?: string;
  remark?: string;
  flags?: readonly Flag[];
  /** Names and numbers, on a line of their own. */
  figures?: readonly (readonly [string, string])[];
}

export const monospace = 'font-family:Menlo,Consolas,DejaVu Sans Mono,monospace';

const span = (style: string, text?: string) => h('span', { style }, text);

const pill = ({ text, tone }: Flag) =>
  span(`padding:1px 9px;border-radius:10px;font-weight:600;white-space:nowrap;background-color:${tint[tone]}`, text);

/** A wrapping line of items. The spaces between them survive when the text is copied. */
function line(items: readonly Result[], gap: number): Result {
  const style = `display:flex;flex-wrap:wrap;align-items:baseline;column-gap:${gap}px;margin:3px 0`;
  return items.length ? h('div', { style }, items.flatMap((item) => [' ', item]).slice(1)) : h();
}

export function heading({ title, badge, subject, remark, flags = [], figures = [] }: Heading): Result {
  const first = [
    title && span('font-weight:600', title),
    badge && pill(badge),
    subject && span(monospace, subject),
    remark && span(subject ? 'opacity:0.7' : 'opacity:1', remark),
    ...flags.map(pill),
  ].flatMap((part) => part || []);
  const second = figures.map(([name, figure]) => h('span', span('opacity:0.7', name), ` ${figure}`));
  return h(null, line(first, 10), line(second, 18));
}

export function headingText({ title, subject, remark, flags = [], figures = [] }: Heading): string {
  const first = [title && `${title}:`, subject && `${subject} in`, remark];
  return [
    first.filter(Boolean).join(' '),
    figures.map((figure) => figure.join(' ')).join(', '),
    flags.map((flag) => flag.text).join('; '),
  ]
    .filter(Boolean)
    .join('\n');
}

export function titled(bundle: Bundle, title: string | undefined): Bundle {
  if (!title) return bundle;
  const { 'text/plain': text, 'text/html': markup } = bundle;
  if (markup === undefined) return { 'text/plain': `${title}:${text.includes('\n') ? '\n' : ' '}${text}` };
  return { 'text/plain': `${title}\n${text}`, 'text/html': serialize(heading({ title })) + markup };
}

/** Puts the parts side by side, wrapping when they do not fit. */
export const row = (...parts: Markup[]) =>
  h('div', { style: 'display:flex;flex-wrap:wrap;align-items:flex-start;column-gap:16px' }, ...parts);

export const labelled = (label: string, ...content: Markup[]) =>
  h('div', { style: 'max-width:100%;margin-top:4px' }, span(`${monospace};font-size:90%`, label), ...content);

/** Content that is collapsed until its summary is clicked. */
export const folded = (summary: string, content: Markup) =>
  h('details', h('summary', { style: 'cursor:pointer;font-size:85%;opacity:0.75' }, summary), content);

export function legend(entries: readonly { label: string; colour: string }[]): Result {
  const swatch = 'display:inline-block;width:10px;height:10px;border-radius:2px;background-color:';
  const items = entries.map(({ label, colour }) =>
    h('span', { style: 'font-size:90%' }, span(swatch + colour), ` ${label}`),
  );
  return line(items, 16);
}
