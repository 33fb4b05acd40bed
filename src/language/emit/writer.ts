import { lineOf, spanText, type Edit, type Span } from '../syntax/cell.js';
import type { Code, Context } from '../syntax/item.js';
import type { Macros } from '../syntax/macros.js';
import type { Header } from '../syntax/preprocess.js';

export const lineMark = (at: Pick<Span, 'cell' | 'start'>) => `#line ${lineOf(at)} ${JSON.stringify(at.cell.file)}`;

/** Builds a unit's text. Every line gets a `#line` directive; generated lines get that of the code they belong to. */
export class Writer {
  private readonly lines: string[] = [];
  private mark = '#line 1 "icuda"';

  get text(): string {
    return `${this.lines.join('\n')}\n`;
  }

  /** Attributes the generated code that follows to this span's first line. */
  at(span: Pick<Span, 'cell' | 'start'>): this {
    this.mark = lineMark(span);
    return this;
  }

  emit(...parts: string[]): this {
    const text = parts.filter(Boolean).join(' ');
    if (text) this.lines.push(this.mark, text);
    return this;
  }

  /** Writes the user's text with its own macros defined, and restores them afterwards. */
  code({ span, macros, edits }: Pick<Code, 'span' | 'macros' | 'edits'>, more: readonly Edit[] = []): this {
    const text = spanText(span, [...edits, ...more]);
    const changedInside = [...text.matchAll(/^\s*#\s*(?:define|undef)\s+(\w+)/gm)].map(([, name]) => name ?? '');
    this.underMacros(macros, changedInside, () => this.at(span).emit(text));
    return this.at({ cell: span.cell, start: Math.max(span.start, span.end - 1) });
  }

  /** `text` stands in place of the directive, if it is given. */
  header({ span, name, macros, guard, blocks }: Header, text = name.startsWith('#') ? name : `#include ${name}`): this {
    if (guard) this.lines.push(`#if ${guard}`);
    this.at(span).emit(...blocks);
    this.underMacros(macros, [], () => this.at(span).emit(text));
    this.emit('}'.repeat(blocks.length));
    if (guard) this.lines.push('#endif');
    return this;
  }

  withMacro(name: string, value: string | undefined, write: () => void): void {
    if (value !== undefined) this.lines.push(`#define ${name} ${value}`);
    write();
    if (value !== undefined) this.lines.push(`#undef ${name}`);
  }

  /** Writes inside the namespaces, linkage, packing and guard that the code was written in. */
  within({ guard, pack, namespaces, hasCLinkage }: Context, write: () => void): void {
    const blocks = namespaces.map(({ name, isInline }) => `${isInline ? 'inline ' : ''}namespace ${name} {`);
    if (hasCLinkage) blocks.push('extern "C" {');
    if (guard) this.lines.push(`#if ${guard}`);
    if (pack) this.lines.push(`#pragma pack(push, ${pack})`);
    this.emit(...blocks);
    write();
    this.emit('}'.repeat(blocks.length));
    if (pack) this.lines.push('#pragma pack(pop)');
    if (guard) this.lines.push('#endif');
  }

  private underMacros(all: Macros, others: readonly string[], write: () => void): void {
    const macros = [...all.values()].filter(({ isExternal }) => !isExternal);
    const names = new Set([...macros.map(({ name }) => name), ...others]);
    for (const name of names) this.lines.push(`#pragma push_macro("${name}")`);
    for (const { name, span } of macros) {
      this.lines.push(`#undef ${name}`);
      this.at(span).emit(spanText(span));
    }
    write();
    for (const name of names) this.lines.push(`#pragma pop_macro("${name}")`);
  }
}
