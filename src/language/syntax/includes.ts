// The one scanner of `#include` lines. It evaluates no `#if`, so it finds those of every branch.
import { Lexer } from './lexer.js';
import { tokenize } from './tokens.js';

export interface Include {
  /** As written: `<vector>`, `"own.h"`, or the name of a macro. */
  header: string;
  /** Without the brackets or quotes. */
  name: string;
  /** Whether it names a header in brackets or quotes, with nothing but comments after it. */
  isWellFormed: boolean;
  /** The offsets of the whole directive, trailing comments included. */
  start: number;
  end: number;
}

/** The preprocessor directives of a text, with continuation lines joined. */
export function directivesIn(code: string): { text: string; start: number; end: number }[] {
  const lexer = new Lexer(code);
  const found = [];
  for (let kind; (kind = lexer.next());) {
    if (kind === 'directive')
      found.push({ text: lexer.token.replace(/\\\r?\n/g, ''), start: lexer.start, end: lexer.end });
  }
  return found;
}

export function includesIn(code: string): Include[] {
  return directivesIn(code).flatMap(({ text, start, end }) => {
    const [word, first] = tokenize(text, 1);
    if (word?.text !== 'include' || !first) return [];
    const delimited = /^(?:<[^>]*>|"[^"]*")/.exec(text.slice(first.start))?.[0];
    if (!delimited) return { header: first.text, name: first.text, isWellFormed: false, start, end };
    const isWellFormed = tokenize(text, first.start + delimited.length).length === 0;
    return { header: delimited, name: delimited.slice(1, -1), isWellFormed, start, end };
  });
}
