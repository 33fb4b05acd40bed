// Cuts preprocessed tokens into top-level items.
import { afterGroup, findOutside, findOutsideAngles, inside, unbalanced } from './brackets.js';
import { lineOf, SourceError, type Span, wholeOf } from './cell.js';
import { classifyDeclaration, classifyUnparsed, plainDefinition } from './classify.js';
import { analyse, type RawItem } from './code.js';
import { DeclarationParser, type Declaration } from './declaration.js';
import { isDefinition, type Context, type Item } from './item.js';
import { statementKeywords } from './keywords.js';
import type { NameContext } from './names.js';
import { everyBranch, preprocess, type Preprocessed } from './preprocess.js';
import { separate } from './separate.js';
import { statementEnd } from './statement.js';
import { textAt, textsIn, type Range, type Token } from './tokens.js';

export const topLevel: Context = { namespaces: [], hasCLinkage: false, guard: '', pack: '' };

/** Splits and classifies. `learn` is called with each item at once, as it may change how the next is parsed. */
export function split(
  source: Preprocessed,
  nameContext: NameContext,
  learn: (item: Item) => void,
  context = topLevel,
): Item[] {
  const fail = (message: string, { start }: Token) => new SourceError(message, { cell: source.cell, start });
  const open = source.tokens.find(({ kind }) => kind === 'unterminated');
  if (open) throw fail(`this ${open.text.startsWith('/*') ? 'comment' : 'string'} is never closed`, open);
  const stray = unbalanced(source.tokens);
  if (stray)
    throw fail(`this "${stray.text}" ${/[([{]/.test(stray.text) ? 'is never closed' : 'closes nothing'}`, stray);
  return new Splitter(source, nameContext, learn).items({ from: 0, to: source.tokens.length }, context);
}

type Shape = 'statement' | 'declaration' | 'unparsed';

const beginsDefinition = /^(using|namespace|template|typedef|__global__|__device__|__host__|struct|class|enum|union)$/;

class Splitter {
  private readonly tokens: readonly Token[];
  private readonly parser: DeclarationParser;

  constructor(
    private readonly source: Preprocessed,
    private readonly nameContext: NameContext,
    private readonly learn: (item: Item) => void,
  ) {
    this.tokens = source.tokens;
    this.parser = new DeclarationParser(source.tokens, nameContext.kindOf);
  }

  items(range: Range, context: Context): Item[] {
    const items: Item[] = [];
    for (let from = range.from; from < range.to;) {
      const block = this.block(from, context);
      if (block) {
        items.push(...this.items(inside(this.tokens, block.open), block.context));
        from = afterGroup(this.tokens, block.open);
      } else if (textAt(this.tokens, from) === ';') {
        from++;
      } else {
        const [found, to] = this.group({ from, to: range.to }, context);
        items.push(...found);
        from = to;
      }
    }
    return items;
  }

  /** A namespace or `extern "C"` block, whose items are taken one by one. */
  private block(from: number, context: Context): { open: number; context: Context } | undefined {
    const { tokens } = this;
    const isInline = textAt(tokens, from) === 'inline';
    const keyword = textAt(tokens, from + Number(isInline));
    const isLinkage = keyword === 'extern' && tokens[from + 1]?.kind === 'literal' && textAt(tokens, from + 2) === '{';
    if (keyword !== 'namespace' && !isLinkage) return undefined;
    const open = findOutside(tokens, { from, to: tokens.length }, '{', ';');
    if (textAt(tokens, open) !== '{' || tokens[open]?.end === tokens[afterGroup(tokens, open) - 1]?.end)
      return undefined;
    if (isLinkage) return { open, context: { ...context, hasCLinkage: textAt(tokens, from + 1) === '"C"' } };

    const names = textsIn(tokens, { from: from + Number(isInline) + 1, to: open }).filter((text) => text !== '::');
    return {
      open,
      context: { ...context, namespaces: [...context.namespaces, ...names.map((name) => ({ name, isInline }))] },
    };
  }

  /** The next item; or several, when one macro's use yields them all. */
  private group({ from, to: limit }: Range, context: Context): [Item[], number] {
    const items: Item[] = [];
    let count = 0;
    let to = from;
    do {
      const start = to;
      const [shape, end] = this.extent({ from: start, to: limit });
      to = end;
      if (textAt(this.tokens, start) === ';') continue;
      items.push(...this.classify(this.piece({ from: start, to }, context), shape, to === this.tokens.length));
      count++;
    } while (to < limit && (this.tokens[to]?.start ?? 0) < (this.tokens[to - 1]?.end ?? 0));
    const whole = this.piece({ from, to }, context);
    return [count > 1 ? this.merge(items, whole) : items, to];
  }

  private extent(range: Range): [Shape, number] {
    const first = textAt(this.tokens, range.from);
    const declaration = first === 'using' ? undefined : this.parser.parse(range);
    if (declaration && !this.isProduct(declaration)) return ['declaration', declaration.to];
    if (!beginsDefinition.test(first)) return ['statement', statementEnd(this.tokens, range.from, range.to)];

    const body = findOutsideAngles(this.tokens, range, ['concept', ';', '{']);
    if (first !== 'using' && textAt(this.tokens, body) === '{') return ['unparsed', afterGroup(this.tokens, body)];
    return ['unparsed', Math.min(findOutside(this.tokens, range, ';') + 1, range.to)];
  }

  /** Whether this is an expression such as `M_PI * r`, which but for its missing semicolon parses as a declaration. */
  private isProduct({ isTerminated, specifiers, declarators: [first] }: Declaration): boolean {
    if (isTerminated || !specifiers.typeName || specifiers.keywords.size || !first) return false;
    return (first.isPointer || first.isReference) && textAt(this.tokens, first.initializer?.from ?? -1) !== '=';
  }

  private piece({ from, to }: Range, context: Context): RawItem {
    const tokens = this.tokens.slice(from, to);
    const [previous, first] = [this.tokens[from - 1]?.end ?? 0, tokens[0]?.start ?? 0];
    const pragma = this.source.pragmas.find(({ start }) => previous <= start && start < first);
    const span: Span = { cell: this.source.cell, start: pragma?.start ?? first, end: tokens.at(-1)?.end ?? first };
    const { guard, pack } = this.source.settings.findLast(({ offset }) => offset < first) ?? context;
    return { tokens, span, edits: [], context: { ...context, guard, pack } };
  }

  private classify(piece: RawItem, shape: Shape, isLast: boolean): Item[] {
    const analysis = analyse(piece, this.source, this.nameContext.kindOf);
    const whole = { from: 0, to: piece.tokens.length };
    const declaration = shape === 'declaration' ? analysis.parser.parse(whole) : undefined;
    const last = piece.tokens.at(-1);
    if (shape !== 'statement' && (declaration ? !declaration.isTerminated : !/^[;}]$/.test(last?.text ?? ''))) {
      throw new SourceError('expected a ";"', { cell: piece.span.cell, start: piece.span.end });
    }

    const parts = declaration ? separate(piece, declaration, this.nameContext) : [piece];
    if (parts.length > 1) return parts.flatMap((part) => this.classify(part, shape, false));

    let item: Item;
    if (declaration) item = classifyDeclaration(analysis, declaration, this.nameContext);
    else if (shape === 'unparsed') item = classifyUnparsed(analysis);
    else item = { ...analysis.code, kind: 'statement', isShown: isLast && isExpression(piece.tokens) };
    this.learn(item);
    return [item];
  }

  private merge(items: readonly Item[], whole: RawItem): Item[] {
    const { code } = analyse(whole, this.source, this.nameContext.kindOf);
    if (items.every(({ kind }) => kind === 'statement')) return [{ ...code, kind: 'statement', isShown: false }];
    if (items.every(isDefinition)) {
      const names = items.flatMap((item) => [...item.names]);
      const keys = items.flatMap((item) => item.keys);
      return [{ ...plainDefinition(code, 'other', names), keys, isImplicit: items.some((item) => item.isImplicit) }];
    }
    // Variables and statements go to different places in the unit, so expand this macro here and parse the result.
    const spelled = whole.tokens.map(({ text, glued }, i) =>
      glued && textAt(whole.tokens, i - 1) === '>' ? text : ` ${text}`,
    );
    const cell = { file: whole.span.cell.file, text: '\n'.repeat(lineOf(whole.span) - 1) + spelled.join('') + ';' };
    const source = preprocess(wholeOf(cell), { macros: new Map() }, everyBranch);
    return split(source, this.nameContext, this.learn, whole.context);
  }
}

function isExpression(tokens: readonly Token[]): boolean {
  const first = textAt(tokens, 0);
  if (textAt(tokens, tokens.length - 1) === ';' || first === '{' || statementKeywords.has(first)) return false;
  return !(textAt(tokens, 1) === '(' && textAt(tokens, afterGroup(tokens, 1)) === '{' && first !== 'decltype');
}
