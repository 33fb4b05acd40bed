// Reads a cell's directives. Those between top-level items are carried out here, since they decide which items
// exist; those inside an item stay in its text, for nvcc.
import { closes, maxNesting, opens } from './brackets.js';
import { SourceError, type CellSource, type Span } from './cell.js';
import { evaluateCondition } from './condition.js';
import { Expander, parseDirective, parseMacro, type Directive, type Macro, type Macros } from './macros.js';
import { tokenize, type Token } from './tokens.js';

/** What a top-level `#if` may ask of the compiler and its headers. */
export interface Predefined {
  macro(name: string): Macro | undefined;
  hasInclude(header: string): boolean;
}

/** An `#include`, or another directive that belongs at the top of every unit. */
export interface Header {
  span: Span;
  /** `<vector>` or `"mine.h"`; for other directives, their text. */
  name: string;
  /** The macros that it is read under. */
  macros: Macros;
}

/** The state that earlier directives put an item under. */
export interface DirectiveState {
  /** A condition on `__CUDA_ARCH__`, which differs between nvcc's passes and so is left to them. */
  guard: string;
  /** The value of `#pragma pack`. */
  pack: string;
}

export interface Preprocessed {
  /** The cell, with the directives that were carried out here, and the branches that they skip, blanked out. */
  cell: CellSource;
  tokens: Token[];
  headers: Header[];
  /** Each macro's state at the end of the cell; undefined after `#undef`. */
  macros: Map<string, Macro | undefined>;
  uses: { offset: number; macro: Macro }[];
  /** The names in directives that stay inside items, which a macro defined later may still affect. */
  tested: { offset: number; name: string }[];
  /** Tokens of the `#else` branches inside items, which would unbalance the brackets. */
  alternatives: Token[];
  /** Pragmas that apply to the next item. */
  pragmas: Span[];
  settings: ({ offset: number } & DirectiveState)[];
}

interface Conditional {
  /** `decided` is evaluated here. `guard` (on `__CUDA_ARCH__`) and `inner` (inside an item) are left to nvcc. */
  mode: 'decided' | 'guard' | 'inner';
  active: boolean;
  taken: boolean;
  conditions: string[];
  /** The name that it tests to be undefined, as in `#ifndef`. */
  absent?: string;
  span: Span;
}

const attachedPragma = /^(unroll|omp|acc|nounroll|nv_exec_check_disable|hd_warning_disable|GCC (unroll|ivdep))\b/;

export function preprocess({ cell, start, end }: Span, inherited: Macros, predefined: Predefined): Preprocessed {
  return new Preprocessor(cell, tokenize(cell.text, start, end), inherited, predefined).run();
}

class Preprocessor {
  private readonly out: Preprocessed;
  private readonly conditionals: Conditional[] = [];
  /** For each open bracket, whether it only opens a namespace. */
  private readonly brackets: boolean[] = [];
  private readonly blanks: { start: number; end: number }[] = [];
  private readonly packs: string[] = [];
  /** Definitions take effect for their whole cell, so a macro may be used above its `#define`. */
  private readonly ahead = new Map<string, Macro>();
  private readonly expander: Expander;

  constructor(
    private readonly cell: CellSource,
    private readonly source: readonly Token[],
    private readonly inherited: Macros,
    private readonly predefined: Predefined,
  ) {
    this.out = {
      cell,
      tokens: [],
      headers: [],
      macros: new Map(),
      uses: [],
      tested: [],
      alternatives: [],
      pragmas: [],
      settings: [],
    };
    const lookUp = (name: string) =>
      this.out.macros.has(name) ? this.known(name) : (this.ahead.get(name) ?? this.known(name));
    this.expander = new Expander(cell, lookUp, (macro, offset) => this.out.uses.push({ macro, offset }));
    this.lookAhead();
  }

  run(): Preprocessed {
    for (let i = 0, token = this.source[0]; token; token = this.source[i]) {
      if (token.kind === 'directive') {
        this.directive(parseDirective(this.cell, token));
        i++;
      } else if (this.skipping()) {
        this.blanks.push(token);
        i++;
      } else {
        i = this.code(i);
      }
    }
    const open = this.conditionals.at(-1);
    if (open) throw new SourceError('this #if has no #endif', open.span);
    return { ...this.out, cell: { file: this.cell.file, text: this.blanked() } };
  }

  private known(name: string): Macro | undefined {
    return this.out.macros.has(name) ? this.out.macros.get(name) : this.inherited.get(name);
  }

  private skipping(): boolean {
    return this.conditionals.some(({ mode, active }) => mode === 'decided' && !active);
  }

  private get atTopLevel(): boolean {
    return this.brackets.every(Boolean) && this.conditionals.every(({ mode }) => mode !== 'inner');
  }

  private lookAhead(): void {
    let depth = 0;
    const seen = new Set<string>();
    for (const token of this.source.filter(({ kind }) => kind === 'directive')) {
      const directive = parseDirective(this.cell, token);
      const name = directive.operands[0]?.text ?? '';
      depth += Number(directive.name.startsWith('if')) - Number(directive.name === 'endif');
      if (directive.name === 'define' && depth === 0 && !seen.has(name)) this.ahead.set(name, parseMacro(directive));
      if (directive.name === 'define' || directive.name === 'undef') seen.add(name);
    }
  }

  private code(index: number): number {
    if (this.conditionals.some(({ active }) => !active)) {
      return this.expander.expandAt(this.source, index, this.out.alternatives);
    }
    const { tokens } = this.out;
    const first = tokens.length;
    const next = this.expander.expandAt(this.source, index, tokens);
    for (let i = first; i < tokens.length; i++) {
      const text = tokens[i]?.text ?? '';
      if (opens(text)) this.brackets.push(text === '{' && opensNamespace(tokens, i));
      else if (closes(text)) this.brackets.pop();
      if (this.brackets.length > maxNesting) {
        throw new SourceError(`brackets may nest ${maxNesting} deep at most`, {
          cell: this.cell,
          start: tokens[i]?.start ?? 0,
        });
      }
    }
    return next;
  }

  private directive(directive: Directive): void {
    const { name, operands, span } = directive;
    if (/^(if|el|endif)/.test(name)) return this.conditional(directive);
    if (this.skipping()) return void this.blanks.push(span);

    const subject = operands[0]?.text ?? '';
    if (name === 'undef') this.out.macros.set(subject, undefined);
    if (name === 'define') {
      const isDefault = this.conditionals.some(({ absent }) => absent === subject);
      if (this.guard() && this.atTopLevel) return this.header(directive, `#if ${this.guard()}\n`);
      if (this.conditionals.every(({ active }) => active))
        this.out.macros.set(subject, parseMacro(directive, isDefault));
    }
    if (!this.atTopLevel) return this.leave(directive);

    const text = operands.map((token) => token.text).join(' ');
    if (name === 'pragma' && attachedPragma.test(text)) {
      this.out.pragmas.push(span);
      return this.leave(directive);
    }
    if (name === 'error') throw new SourceError(this.cell.text.slice(span.start, span.end).trim(), span);
    if (name === 'pragma' && subject === 'pack') this.pack(directive);
    else if (!['define', 'undef', 'line', ''].includes(name) && text !== 'once') this.header(directive);
    this.blanks.push(span);
  }

  /** Records the macros and names that a directive left to nvcc depends on. */
  private leave({ name, operands }: Directive): void {
    if (name === 'define') return;
    for (const { kind, text, start } of operands) {
      const macro = this.known(text);
      if (macro) this.out.uses.push({ macro, offset: start });
      if (kind === 'name' && name !== 'undef') this.out.tested.push({ name: text, offset: start });
      if (kind === 'name' && name === 'pragma') this.out.alternatives.push({ kind, text, start, end: start });
    }
  }

  private header({ name: directive, operands, span }: Directive, guard = ''): void {
    const text = operandText(operands, span);
    const name = directive === 'include' ? text : `${guard}#${directive} ${text}${guard && '\n#endif'}`;
    // System headers do not see the macros of earlier cells, since a stray `N` would break them.
    const names = [...this.out.macros.keys(), ...(name.startsWith('<') ? [] : this.inherited.keys())];
    const macros = names.flatMap((macro) => this.known(macro) ?? []);
    this.out.headers.push({ span, name, macros: new Map(macros.map((macro) => [macro.name, macro])) });
    this.blanks.push(span);
  }

  private pack({ operands, span }: Directive): void {
    const texts = this.expander.expand(operands).map((token) => token.text);
    const current = this.out.settings.at(-1)?.pack ?? '';
    const value = texts.find((text) => /^\d/.test(text));
    if (texts.includes('push')) this.packs.push(current);
    const pack = texts.includes('pop') ? (this.packs.pop() ?? '') : (value ?? (texts.includes('push') ? current : ''));
    this.out.settings.push({ offset: span.start, guard: this.guard(), pack });
  }

  private guard(): string {
    return this.conditionals
      .filter(({ mode }) => mode === 'guard')
      .flatMap(({ conditions }) =>
        conditions.map((text, i) => (i < conditions.length - 1 ? `!(${text})` : `(${text})`)),
      )
      .join(' && ');
  }

  private conditional(directive: Directive): void {
    const { name, operands, span } = directive;
    if (name.startsWith('if')) {
      const perPass = operands.some(({ text }) => text.startsWith('__CUDA_ARCH'));
      const mode = this.skipping() ? 'decided' : !this.atTopLevel ? 'inner' : perPass ? 'guard' : 'decided';
      this.conditionals.push({ mode, active: true, taken: this.skipping(), conditions: [], span });
    }
    const group = name === 'endif' ? this.conditionals.pop() : this.conditionals.at(-1);
    if (!group) throw new SourceError(`this #${name} has no #if`, span);

    if (group.mode === 'inner') this.leave(directive);
    else this.blanks.push(span);
    if (name !== 'endif') this.enterBranch(group, directive);
    if (group.mode === 'guard') {
      this.out.settings.push({ offset: span.start, guard: this.guard(), pack: this.out.settings.at(-1)?.pack ?? '' });
    }
  }

  private enterBranch(group: Conditional, { name, operands, span }: Directive): void {
    const written = operandText(operands, span);
    const condition =
      name === 'else' ? '1' : name.endsWith('def') ? `${name.endsWith('ndef') ? '!' : ''}defined ${written}` : written;
    group.conditions.push(condition);
    group.absent = /^!\s*defined\W*(\w+)\W*$/.exec(condition)?.[1];
    if (group.mode === 'guard') return;
    group.active = !group.taken && (group.mode === 'inner' ? condition !== '0' : this.holds(condition, group, span));
    group.taken ||= group.active;
  }

  private holds(condition: string, { absent }: Conditional, span: Span): boolean {
    // An include guard from an earlier run counts as undefined, or an edited cell would do nothing when run again.
    if (absent && !this.out.macros.has(absent) && this.inherited.get(absent)?.isDefault) return true;

    const lookUp = (name: string) =>
      this.known(name) ?? (this.out.macros.has(name) ? undefined : this.predefined.macro(name));
    const answered = condition
      .replace(/\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))/g, (_, inParentheses?: string, bare?: string) => {
        const name = inParentheses ?? bare ?? '';
        return name === '__has_include' || lookUp(name) ? '1' : '0';
      })
      .replace(/\b__has_include\s*\(\s*(.*?)\s*\)/g, (_, header: string) =>
        this.predefined.hasInclude(header) ? '1' : '0',
      );
    const value = evaluateCondition(new Expander(this.cell, lookUp).expand(tokenize(answered)));
    if (value === undefined) throw new SourceError(`this condition is not an integer expression: ${condition}`, span);
    return value;
  }

  private blanked(): string {
    let text = '';
    for (const { start, end } of this.blanks) {
      if (start < text.length) continue;
      text += this.cell.text.slice(text.length, start) + this.cell.text.slice(start, end).replace(/[^\n]/g, ' ');
    }
    return text + this.cell.text.slice(text.length);
  }
}

function operandText(operands: readonly Token[], { cell, end }: Span): string {
  return cell.text.slice(operands[0]?.start ?? end, operands.at(-1)?.end ?? end);
}

function opensNamespace(tokens: readonly Token[], brace: number): boolean {
  if (tokens[brace - 1]?.kind === 'literal') return tokens[brace - 2]?.text === 'extern';
  for (let i = brace - 1, token = tokens[i]; token?.kind === 'name' || token?.text === '::'; token = tokens[--i]) {
    if (token.text === 'namespace') return true;
  }
  return false;
}
