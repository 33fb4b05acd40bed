// Reads a cell's directives. Those between top-level items are carried out here, since they decide which items
// exist; those inside an item stay in its text, for nvcc. No condition is evaluated here: the compiler is asked.
import { closes, maxNesting, opens } from './brackets.js';
import { SourceError, type CellSource, type Span, spanText } from './cell.js';
import { includesIn } from './includes.js';
import { Expander, parseDirective, parseMacro, type Directive, type Macro, type Macros } from './macros.js';
import { tokenize, type Token } from './tokens.js';

/** Which of nvcc's two passes take the branch that a directive opens. */
export type Branches = (directive: Span) => { host: boolean; device: boolean };

/** The macros that a text is read under. */
export interface MacroContext {
  macros: Macros;
  /** Those of `-D` flags and of the user's headers. */
  externalMacros?: Macros;
  pushedMacros?: MacroStacks;
}

/** The values that `#pragma push_macro` has saved, by name. */
export type MacroStacks = ReadonlyMap<string, readonly (Macro | undefined)[]>;

/** An `#include`, or another directive that belongs at the top of every unit. */
export interface Header {
  span: Span;
  /** `<vector>` or `"mine.h"`; for other directives, their text. */
  name: string;
  /** The macros that it is read under. */
  macros: Macros;
  /** The condition and the blocks, such as `extern "C" {`, that it stood in. */
  guard: string;
  blocks: readonly string[];
}

/** The state that earlier directives put an item under. */
export interface DirectiveState {
  /** A condition on `__CUDA_ARCH__`, for code that only one of nvcc's passes sees. */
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
  pushedMacros: Map<string, readonly (Macro | undefined)[]>;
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
  /** Inside an item, and so left to nvcc. Only its first branch is parsed. */
  isInner: boolean;
  /** The directive that opened the present branch. */
  span: Span;
  active: boolean;
  taken: boolean;
  guard: string;
  /** The name that it tests to be undefined, as in `#ifndef`. */
  absent?: string;
}

const attachedPragma = /^(unroll|omp|acc|nounroll|nv_exec_check_disable|hd_warning_disable|GCC (unroll|ivdep))\b/;

export const opensBranch = ({ name }: Directive) => /^(?:(?:el)?if(?:n?def)?|else)$/.test(name);

/** For text whose conditionals are all inside items. */
export const everyBranch: Branches = () => ({ host: true, device: true });

export function preprocess({ cell, start, end }: Span, outer: MacroContext, branches: Branches): Preprocessed {
  return new Preprocessor(cell, tokenize(cell.text, start, end), outer, branches).run();
}

class Preprocessor {
  private readonly out: Preprocessed;
  private readonly conditionals: Conditional[] = [];
  /** For each open bracket, the text of the namespace or linkage block that it opens, if it opens one. */
  private readonly brackets: (string | undefined)[] = [];
  private readonly blanks: { start: number; end: number }[] = [];
  private readonly packs: string[] = [];
  /** Definitions take effect for their whole cell, so a macro may be used above its `#define`. */
  private readonly ahead = new Map<string, Macro>();
  private readonly expander: Expander;

  constructor(
    private readonly cell: CellSource,
    private readonly source: readonly Token[],
    private readonly outer: MacroContext,
    private readonly branches: Branches,
  ) {
    this.out = {
      ...{ cell, tokens: [], headers: [], macros: new Map(), pushedMacros: new Map(outer.pushedMacros) },
      ...{ uses: [], tested: [], alternatives: [], pragmas: [], settings: [] },
    };
    const lookUp = (name: string) =>
      this.out.macros.has(name)
        ? this.known(name)
        : (this.ahead.get(name) ?? this.known(name) ?? outer.externalMacros?.get(name));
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
    return this.out.macros.has(name) ? this.out.macros.get(name) : this.outer.macros.get(name);
  }

  private skipping(): boolean {
    return this.conditionals.some(({ isInner, active }) => !isInner && !active);
  }

  private get atTopLevel(): boolean {
    return this.brackets.every(Boolean) && !this.conditionals.some(({ isInner }) => isInner);
  }

  private get guard(): string {
    return this.conditionals.at(-1)?.guard ?? '';
  }

  private lookAhead(): void {
    let depth = 0;
    const seen = new Set<string>();
    for (const token of this.source.filter(({ kind }) => kind === 'directive')) {
      const directive = parseDirective(this.cell, token);
      const name = stackedName(directive) ?? directive.operands[0]?.text ?? '';
      depth += Number(directive.name.startsWith('if')) - Number(directive.name === 'endif');
      if (directive.name === 'define' && depth === 0 && !seen.has(name)) this.ahead.set(name, parseMacro(directive));
      if (/^(define|undef|pragma)$/.test(directive.name)) seen.add(name);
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
      if (opens(text)) this.brackets.push(text === '{' ? blockOpenedBy(tokens, i) : undefined);
      else if (closes(text)) this.brackets.pop();
      if (this.brackets.length > maxNesting) {
        const at = { cell: this.cell, start: tokens[i]?.start ?? 0 };
        throw new SourceError(`brackets may nest ${maxNesting} deep at most`, at);
      }
    }
    return next;
  }

  private directive(directive: Directive): void {
    const { name, operands, span } = directive;
    if (opensBranch(directive) || name === 'endif') return this.conditional(directive);
    if (this.skipping()) return void this.blanks.push(span);

    const setsMacro = name === 'define' || name === 'undef' || stackedName(directive) !== undefined;
    if (setsMacro) this.setMacro(directive);
    if (!this.atTopLevel) return this.leave(directive);

    const text = operands.map((token) => token.text).join(' ');
    if (name === 'pragma' && attachedPragma.test(text)) {
      this.out.pragmas.push(span);
      return this.leave(directive);
    }
    if (name === 'error' && !this.guard) throw new SourceError(this.cell.text.slice(span.start, span.end).trim(), span);
    if (name === 'pragma' && operands[0]?.text === 'pack') this.pack(directive);
    else if (!setsMacro && !['line', ''].includes(name) && text !== 'once') this.header(directive);
    this.blanks.push(span);
  }

  private setMacro(directive: Directive): void {
    const { name, operands } = directive;
    const innermost = this.conditionals.at(-1);
    if (innermost?.isInner && !this.branches(innermost.span).host) return;
    // Its value differs between nvcc's passes, so it is left to them.
    if (this.guard && this.atTopLevel) return this.header(directive);

    const subject = stackedName(directive) ?? operands[0]?.text ?? '';
    const stack = this.out.pushedMacros.get(subject) ?? [];
    if (name === 'define') {
      const isDefault = this.conditionals.some(({ absent }) => absent === subject);
      this.out.macros.set(subject, parseMacro(directive, isDefault));
      this.out.headers = this.out.headers.filter((header) => header.name !== `#undef ${subject}` || header.guard);
    } else if (name === 'undef') {
      // A header's macro has to be removed in every unit.
      if (!this.known(subject) && !stack.length && this.atTopLevel) this.header(directive);
      this.out.macros.set(subject, undefined);
    } else if (operands[0]?.text === 'push_macro') {
      this.out.pushedMacros.set(subject, [...stack, this.known(subject)]);
    } else if (stack.length) {
      this.out.macros.set(subject, stack.at(-1));
      this.out.pushedMacros.set(subject, stack.slice(0, -1));
    }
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

  private header({ name: directive, operands, span }: Directive): void {
    const text = operandText(operands, span);
    const name = directive === 'include' ? (includedBy(span) ?? text) : `#${directive} ${text}`;
    // System headers do not see the macros of earlier cells, since a stray `N` would break them.
    const names = [...this.out.macros.keys(), ...(name.startsWith('<') ? [] : this.outer.macros.keys())];
    const macros = /^(define|undef)$/.test(directive) ? [] : names.flatMap((macro) => this.known(macro) ?? []);
    const blocks = directive === 'include' ? this.brackets.filter((block) => block !== undefined) : [];
    const byName = new Map(macros.map((macro) => [macro.name, macro]));
    this.out.headers.push({ span, name, macros: byName, guard: this.guard, blocks });
  }

  private pack({ operands, span }: Directive): void {
    const texts = this.expander.expand(operands).map((token) => token.text);
    const current = this.out.settings.at(-1)?.pack ?? '';
    const value = texts.find((text) => /^\d/.test(text));
    if (texts.includes('push')) this.packs.push(current);
    const pack = texts.includes('pop') ? (this.packs.pop() ?? '') : (value ?? (texts.includes('push') ? current : ''));
    this.out.settings.push({ offset: span.start, guard: this.guard, pack });
  }

  private conditional(directive: Directive): void {
    const { name, span } = directive;
    if (name.startsWith('if'))
      this.conditionals.push({ isInner: !this.atTopLevel, span, active: true, taken: false, guard: this.guard });
    const group = name === 'endif' ? this.conditionals.pop() : this.conditionals.at(-1);
    if (!group) throw new SourceError(`this #${name} has no #if`, span);

    if (name !== 'endif') this.enterBranch(group, directive);
    if (group.isInner) return this.leave(directive);
    this.blanks.push(span);
    this.out.settings.push({ offset: span.start, guard: this.guard, pack: this.out.settings.at(-1)?.pack ?? '' });
  }

  private enterBranch(group: Conditional, { name, operands, span }: Directive): void {
    const condition = `${name} ${operandText(operands, span)}`;
    group.span = span;
    group.absent = /^(?:el)?if(?:ndef| !\s*defined)\W*(\w+)\W*$/.exec(condition)?.[1];
    if (group.isInner) {
      group.active = !group.taken && !/^(?:el)?if 0$/.test(condition);
      group.taken ||= group.active;
      return;
    }
    const { host, device } = this.branches(span);
    group.active = host || device;
    group.guard = host === device ? '' : `${host ? '!' : ''}defined(__CUDA_ARCH__)`;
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

/** A header's name is no run of tokens: it may hold `//` or a lone quote. */
const includedBy = (span: Span) => includesIn(spanText(span)).find(({ header }) => /^[<"]/.test(header))?.header;

/** The macro that a `#pragma push_macro` or `pop_macro` names. */
function stackedName({ name, operands: [action, , subject] }: Directive): string | undefined {
  return name === 'pragma' && /^(push|pop)_macro$/.test(action?.text ?? '') ? subject?.text.slice(1, -1) : undefined;
}

function blockOpenedBy(tokens: readonly Token[], brace: number): string | undefined {
  const from = (index: number) =>
    tokens
      .slice(index, brace + 1)
      .map(({ text }) => text)
      .join(' ');
  if (tokens[brace - 1]?.kind === 'literal') return tokens[brace - 2]?.text === 'extern' ? from(brace - 2) : undefined;
  for (let i = brace - 1, token = tokens[i]; token?.kind === 'name' || token?.text === '::'; token = tokens[--i]) {
    if (token.text === 'namespace') return from(i);
  }
  return undefined;
}
