import type { Tokens } from './tokens.js';

export interface Position {
  /** The file's name, as the line marker quotes it. */
  file: string;
  isSystem: boolean;
  /** A line mark and indentation, after which a compiler takes text to be at this very line and column. */
  mark: string;
}

/** Follows the line marks of a text. Places must be asked for in order. */
export class Positions {
  private nextDirective = 0;
  private offset = 0;
  private line = 1;
  private file = '';
  private flags = '';

  constructor(private readonly tokens: Tokens) {}

  at(offset: number): Position {
    const { directives, text } = this.tokens;
    for (let next; (next = directives[this.nextDirective]) && next.start < offset; this.nextDirective++) {
      const [mark, line, file, flags = ''] = /^# (\d+)(?: "(.*)"(?: [12])?(.*))?$/.exec(next.text) ?? [];
      if (!mark) continue;
      this.offset = next.start + mark.length + 1;
      this.line = Number(line);
      if (file !== undefined) [this.file, this.flags] = [file, flags];
    }
    for (let end; (end = text.indexOf('\n', this.offset)) >= 0 && end < offset; this.offset = end + 1) this.line++;
    const indent = ' '.repeat(Math.max(0, offset - this.offset));
    const mark = `# ${this.line} "${this.file}"${this.flags}\n${indent}`;
    return { file: this.file, isSystem: this.flags.includes('3'), mark };
  }
}
