// Parses the shape of a declaration: its kind, name and parts, without resolving names. If unsure it says `unknown`.
import { isName, operandWords, type Span, type Tokens } from './tokens.js';

/** A name such as `a::b<int>::c`. */
export interface Path extends Span {
  parts: string[];
  isGlobal: boolean;
  /** The template arguments of the last part, brackets included. */
  arguments?: Span;
  /** Whether an earlier part has template arguments. */
  isDependent: boolean;
}

export interface Shape {
  kind: 'class' | 'function' | 'variable' | 'alias' | 'using' | 'directive' | 'instantiation' | 'assertion' | 'unknown';
  name?: Path;
  /** Enumerators and further declarators. */
  otherNames: string[];
  /** Undefined unless it is a template. */
  templateParameters?: Set<string>;
  /** A function's parameter list, brackets included. */
  parameters?: Span;
  /** The opening brace of a class's or a function's body. */
  body?: number;
  /** What an alias or a using-declaration stands for, if that is just a name. */
  target?: Path;
}

export function readPath(tokens: Tokens, from: number, limit: number): Path | undefined {
  const path: Path = { from, to: from, parts: [], isGlobal: tokens.at(from) === '::', isDependent: false };
  for (let place = path.isGlobal ? from + 1 : from; ; place = path.to + 1) {
    if (tokens.at(place) === 'template' && path.parts.length) place++;
    if (tokens.at(place) === '~') place++;
    if (tokens.at(place) !== 'operator' && !isName(tokens.at(place))) break;
    path.isDependent ||= path.arguments !== undefined;
    const [part, end] =
      tokens.at(place) === 'operator' ? readOperator(tokens, place, limit) : [tokens.at(place), place + 1];
    const close = tokens.at(end) === '<' ? tokens.afterAngles(end, limit) : undefined;
    path.parts.push(part);
    path.arguments = close === undefined ? undefined : { from: end, to: close };
    path.to = close ?? end;
    if (tokens.at(path.to) !== '::') break;
  }
  return path.parts.length ? path : undefined;
}

/**
 * Reads an operator's name. Operators are found by their operands, so all but literal and allocation ones share one.
 */
function readOperator(tokens: Tokens, place: number, limit: number): [string, number] {
  let end = tokens.after(place + 1);
  while (end < limit && !/^[(;]$/.test(tokens.at(end))) end = tokens.after(end);
  const allocates = /^(new|delete)$/.test(tokens.at(place + 1));
  return [tokens.literalOperator(place + 1) ?? (allocates ? 'operator new' : 'operator'), end];
}

/** The items of a bracketed list. */
export function splitList(tokens: Tokens, { from, to }: Span): Span[] {
  const items: Span[] = [];
  let start = from + 1;
  for (let place = start; place < to - 1;) {
    if (tokens.at(place) === ',') items.push({ from: start, to: (start = place + 1) - 1 });
    const opensAngles = tokens.at(place) === '<' && /^\w/.test(tokens.at(place - 1));
    place = (opensAngles && tokens.afterAngles(place, to - 1)) || tokens.after(place);
  }
  return start < to - 1 ? [...items, { from: start, to: to - 1 }] : items;
}

export function shapeOf(tokens: Tokens, { from, to }: Span): Shape {
  const shape: Shape = { kind: 'unknown', otherNames: [] };
  let place = tokens.afterAttributes(tokens.at(from) === '__extension__' ? from + 1 : from);
  if (tokens.at(place) === 'extern' && tokens.at(place + 1).startsWith('"')) place += 2;
  if (/^(_S|s)tatic_assert$/.test(tokens.at(place))) return { ...shape, kind: 'assertion' };
  if (tokens.at(place) === 'extern' && tokens.at(place + 1) === 'template') return { ...shape, kind: 'instantiation' };
  while (tokens.at(place) === 'template') {
    const end = tokens.at(place + 1) === '<' ? tokens.afterAngles(place + 1, to) : undefined;
    if (end === undefined) return shape;
    const names = splitList(tokens, { from: place + 1, to: end }).map((item) => parameterName(tokens, item));
    shape.templateParameters = new Set([...(shape.templateParameters ?? []), ...names]);
    place = afterRequiresClause(tokens, end, to);
  }
  if (/^(using|namespace)$/.test(tokens.at(place))) return readUsing(tokens, { from: place, to }, shape);
  return readDeclarators(tokens, { from: place, to }, shape);
}

function parameterName(tokens: Tokens, { from, to }: Span): string {
  const equals = tokens.words.slice(from, to).indexOf('=');
  return tokens.at((equals < 0 ? to : from + equals) - 1);
}

function afterRequiresClause(tokens: Tokens, place: number, limit: number): number {
  if (tokens.at(place) !== 'requires') return place;
  do {
    place++;
    if (tokens.at(place) === 'requires') place = tokens.at(place + 1) === '(' ? tokens.after(place + 1) : place + 1;
    place = readPath(tokens, place, limit)?.to ?? tokens.after(place);
    // The compiler's own traits take their operands in parentheses.
    if (tokens.at(place) === '(') place = tokens.after(place);
  } while (/^(&&|\|\|)$/.test(tokens.at(place)));
  return place;
}

function readUsing(tokens: Tokens, { from, to }: Span, shape: Shape): Shape {
  if (tokens.at(from + 1) === 'namespace')
    return { ...shape, kind: 'directive', target: readPath(tokens, from + 2, to) };
  const name = readPath(tokens, from + 1, to);
  if (!name) return shape;
  const next = tokens.afterAttributes(name.to);
  if (tokens.at(next) === ';') return { ...shape, kind: 'using', name, target: name };
  if (tokens.at(next) !== '=') return shape;
  const target = readPath(tokens, next + 1, to);
  const kind = tokens.at(from) === 'namespace' ? 'directive' : 'alias';
  return { ...shape, kind, name, target: target?.to === to - 1 ? target : undefined };
}

function readDeclarators(tokens: Tokens, { from, to }: Span, shape: Shape): Shape {
  const paths: Path[] = [];
  const declared: Path[] = [];
  let isTypedef = false;
  let definesClass = false;
  for (let place = from; place < to;) {
    const word = tokens.at(place);
    const path = readPath(tokens, place, to);
    const last = paths.at(-1);
    if (path) {
      paths.push(path);
      place = path.to;
    } else if (operandWords.has(word) && tokens.at(place + 1) === '(') place = tokens.after(place + 1);
    else if (tokens.afterAttributes(place) > place) place = tokens.afterAttributes(place);
    else if (/^(struct|class|union|enum)$/.test(word)) {
      const head = readClass(tokens, { from: place, to }, shape);
      if (head.name && (head.isDeclared || isTypedef)) declared.push(head.name);
      definesClass ||= head.isDeclared;
      place = head.to;
    } else if (word === '(' && wrapsDeclarator(tokens, place)) place++;
    else if (word === '(' && last && !isTypedef && (tokens.at(place - 1) !== ')' || tokens.at(last.from - 1) === '(')) {
      return readFunction(tokens, { from: place, to }, { ...shape, name: last });
    } else if (/^[([{=,;]$/.test(word)) {
      if (last && !declared.includes(last)) declared.push(last);
      if (word === '=') shape.otherNames.push(...laterDeclarators(tokens, { from: place, to }));
      place = word === '=' ? to : tokens.after(place);
    } else if (word === '<' || word === '>') return shape;
    else {
      isTypedef ||= word === 'typedef';
      place++;
    }
  }
  const [name, ...others] = declared;
  if (!name && !shape.otherNames.length) return shape;
  const otherNames = [...shape.otherNames, ...others.flatMap(({ parts }) => parts)];
  if (definesClass) return { ...shape, kind: 'class', name, otherNames };
  const isPlainAlias = isTypedef && paths.length === 2 && tokens.at(from) === 'typedef' && paths[0]?.to === name?.from;
  const target = isPlainAlias ? paths[0] : undefined;
  return { ...shape, kind: isTypedef ? 'alias' : 'variable', name, otherNames, target };
}

/** Whether a parenthesis wraps a declarator, as in `void (*handler)(int)` and `int (max)(int, int)`. */
function wrapsDeclarator(tokens: Tokens, place: number): boolean {
  return /^[*&]$/.test(tokens.at(tokens.afterAttributes(place + 1))) || tokens.at(tokens.after(place)) === '(';
}

/** The `b` of `int a = 1, b = 2;`. */
function laterDeclarators(tokens: Tokens, { from, to }: Span): string[] {
  const names: string[] = [];
  for (let place = from + 1; place < to; place = tokens.after(place)) {
    if (/^[,*]$/.test(tokens.at(place - 1)) && /^[=[;]$/.test(tokens.at(place + 1))) names.push(tokens.at(place));
  }
  return names.filter(isName);
}

/** Reads from a class key to the end of the class's body, or of its name if this only mentions the class. */
function readClass(tokens: Tokens, { from, to }: Span, shape: Shape): { name?: Path; isDeclared: boolean; to: number } {
  const isEnum = tokens.at(from) === 'enum';
  const isScoped = isEnum && /^(class|struct)$/.test(tokens.at(from + 1));
  const start = tokens.afterAttributes(isScoped ? from + 2 : from + 1);
  const name = readPath(tokens, start, to);
  const next = name?.to ?? start;
  if (!/^([{:;]|final)$/.test(tokens.at(next))) return { name, isDeclared: false, to: next };
  // Braces may stand among the bases' template arguments, so the body is the last pair.
  for (let place = next; place < to; place = tokens.after(place)) if (tokens.at(place) === '{') shape.body = place;
  if (shape.body === undefined) return { name, isDeclared: true, to };
  const end = tokens.after(shape.body);
  for (let place = shape.body + 1; isEnum && !isScoped && place < end - 1; place = tokens.after(place)) {
    if (/^[{,]$/.test(tokens.at(place - 1))) shape.otherNames.push(tokens.at(place));
  }
  if (isEnum) shape.body = undefined;
  return { name, isDeclared: true, to: end };
}

function readFunction(tokens: Tokens, { from, to }: Span, shape: Shape): Shape {
  const parameters = { from, to: tokens.after(from) };
  if (tokens.at(parameters.to) === ',') return { kind: 'unknown', otherNames: [] };
  let body: number | undefined;
  for (let place = parameters.to; place < to; place = tokens.after(place)) {
    if (tokens.at(place) === '{' && tokens.at(place - 1) !== 'requires') body = place;
  }
  const endsWithBody = body !== undefined && tokens.after(body) >= to - 1;
  return { ...shape, kind: 'function', parameters, body: endsWithBody ? body : undefined };
}
