// The search space: parses parameters such as `BLOCK=64,128 TILE=8..64*2`, and numbers their combinations.
import { usageError } from '../../base/failure.js';
import { formatCount } from '../../render/units.js';

export interface Parameter {
  name: string;
  /** Its values, as C++ text. */
  values: readonly string[];
}

/** Each parameter's value, by name. */
export type Variant = Readonly<Record<string, string>>;

export const limits = { values: 10_000, combinations: 1_000_000, withoutBudget: 1000 };

const example = 'Write NAME=VALUES, as in BLOCK=64,128,256, TILE=8..64*2, UNROLL=1..4 or ROWS=32..256+32.';

/** Whether a value is a number or a bool. Otherwise it is a name, as of a type or a kernel. */
export const isNumber = (value: string) => /^([-+(.\d]|true$|false$)/.test(value);

export function parseParameters(text: string): Parameter[] {
  const [before = '', ...parts] = text.split(/(?<!\S)([A-Za-z_]\w*)\s*=(?!=)/);
  if (before.trim()) throw usageError(`%%tune cannot read "${before.trim()}" as a parameter`, example);
  if (parts.length === 0) throw usageError('%%tune needs at least one parameter', example);

  const parameters: Parameter[] = [];
  for (let i = 0; i < parts.length; i += 2) {
    const [name = '', list = ''] = parts.slice(i);
    if (parameters.some((other) => other.name === name)) throw usageError(`%%tune was given ${name} twice`);
    const values = new Set<string>();
    for (const item of itemsOf(list)) {
      for (const value of expand(name, item)) values.add(value);
      if (values.size > limits.values) throw tooMany(name);
    }
    if (values.size === 0) throw usageError(`${name} has no values`, example);
    parameters.push({ name, values: [...values] });
  }
  return parameters;
}

const tooMany = (name: string) => usageError(`${name} has more than ${formatCount(limits.values)} values`);

/** Splits a list at its commas, except those inside brackets, as in `Tile<8, 8>`. */
function itemsOf(list: string): string[] {
  const items = [];
  let [item, depth] = ['', 0];
  for (const character of `${list.trim().replace(/^\[(.*)\]$|^\{(.*)\}$/, '$1$2')},`) {
    const brackets = isNumber(item.trim()) ? '()' : '()<>';
    if (brackets.includes(character)) depth += '(<'.includes(character) ? 1 : -1;
    if (character === ',' && depth === 0) {
      items.push(item.trim());
      item = '';
    } else item += character;
  }
  if (item) throw usageError(`the brackets in "${list.trim()}" do not match`);
  return items.filter(Boolean);
}

function expand(name: string, item: string): string[] {
  const unreadable = () => usageError(`"${item}" is not a value for ${name}`, example);
  if (!item.includes('..')) {
    const isMissingComma = isNumber(item) && /\w\s+\w/.test(item);
    if (isMissingComma || !/^[\w\s.:<>(),*+/-]+$/.test(item) || /\n|\/[/*]/.test(item)) throw unreadable();
    return [item];
  }
  const range = /^(-?\d{1,15})\.\.(-?\d{1,15})(?:([*+])(\d{1,15}))?$/.exec(item);
  if (!range) throw unreadable();
  const [first, last, step] = [Number(range[1]), Number(range[2]), Number(range[4] ?? 1)];
  const next = (value: number) => (range[3] === '*' ? value * step : value + step);
  if (last < first || next(first) <= first) throw usageError(`${name}=${item} never gets from ${first} to ${last}`);

  const values = [];
  for (let value = first; value <= last; value = next(value)) {
    if (values.push(String(value)) > limits.values) throw tooMany(name);
  }
  return values;
}

/** Numbers every combination, with the last parameter varying fastest. Such a number is a point. */
export class Space {
  readonly size: number;
  /** For each parameter, how far apart two points lie that differ by one step of it. */
  readonly strides: readonly number[];

  constructor(readonly parameters: readonly Parameter[]) {
    const sizeOf = (some: readonly Parameter[]) => some.reduce((size, { values }) => size * values.length, 1);
    this.size = sizeOf(parameters);
    this.strides = parameters.map((_, i) => sizeOf(parameters.slice(i + 1)));
    if (this.size > limits.combinations) {
      throw usageError(
        `these values make ${formatCount(this.size)} combinations, and the limit is ${formatCount(limits.combinations)}`,
        'Take larger steps, as in 32..1024*2, or tune fewer parameters at once.',
      );
    }
  }

  /** The index of each parameter's value at this point. */
  choicesAt(point: number): number[] {
    return this.parameters.map(({ values }, i) => Math.floor(point / (this.strides[i] ?? 1)) % values.length);
  }

  variantAt(point: number): Variant {
    const choices = this.choicesAt(point);
    return Object.fromEntries(this.parameters.map(({ name, values }, i) => [name, values[choices[i] ?? 0] ?? '']));
  }

  /** The variant's point. Undefined if it lies outside the space. */
  pointOf(variant: Variant): number | undefined {
    const choices = this.parameters.map(({ name, values }) => values.indexOf(variant[name] ?? ''));
    if (choices.includes(-1)) return undefined;
    return choices.reduce((point, choice, i) => point + choice * (this.strides[i] ?? 1), 0);
  }

  /** The points that differ from this one in a single parameter, by at most `reach` steps. */
  around(point: number, reach: number): number[] {
    return this.choicesAt(point).flatMap((choice, i) => {
      const steps = Array.from({ length: 2 * reach + 1 }, (_, step) => step - reach);
      const exists = (step: number) => step !== 0 && this.parameters[i]?.values[choice + step] !== undefined;
      return steps.filter(exists).map((step) => point + step * (this.strides[i] ?? 1));
    });
  }
}

/** Formats a variant, as in `BLOCK=64 TILE=8`. */
export function variantText(variant: Variant): string {
  return Object.entries(variant)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}
