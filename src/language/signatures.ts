import { tokenize } from './syntax/tokens.js';

/** `reduce<float>` of `void ns::reduce<float>(float*, int)`. Long template arguments are left out. */
export function kernelName(signature: string): string {
  let [depth, start, open, end] = [0, 0, -1, signature.length];
  const text = signature.replaceAll('(anonymous namespace)', (match) => '_'.repeat(match.length));
  for (let at = 0; at < end; at++) {
    const character = text.charAt(at);
    if (depth === 0 && character === '(') end = at;
    else if (depth === 0 && ' :'.includes(character)) [start, open] = [at + 1, -1];
    else if ('<('.includes(character) && depth++ === 0) open = at;
    else if ('>)'.includes(character)) depth--;
  }
  return open >= 0 && end - open > 32 ? `${text.slice(start, open)}<…>` : text.slice(start, end);
}

/** The items of a list, split at the commas that no bracket encloses. `<` counts as a bracket only in `types`. */
export function splitItems(list: string, { types = false } = {}): string[] {
  const tokens = tokenize(list);
  const items: string[] = [];
  let [depth, from, inCast] = [0, 0, false];
  tokens.forEach(({ text, start, end }, index) => {
    if (inCast) inCast = text !== '>';
    else if (!types && text === '<' && tokens[index - 1]?.text.endsWith('_cast')) inCast = true;
    else if ((types ? /^[([{<]$/ : /^[([{]$/).test(text)) depth++;
    else if ((types ? /^[)\]}>]$/ : /^[)\]}]$/).test(text)) depth--;
    else if (text === ',' && depth === 0) {
      items.push(list.slice(from, start));
      from = end;
    }
  });
  return list.trim() ? [...items, list.slice(from)].map((item) => item.trim()) : [];
}

/** `float const*` and `int` of `scale(float const*, int)`. */
export function parameterTypes(signature: string): string[] {
  let depth = 0;
  for (let at = signature.length - 1; at >= 0 && signature.endsWith(')'); at--) {
    if (signature[at] === ')') depth++;
    if (signature[at] === '(' && --depth === 0) return splitItems(signature.slice(at + 1, -1), { types: true });
  }
  return [];
}

const scalarBytes: Readonly<Record<string, number>> = {
  ...{ bool: 1, char: 1, short: 2, __half: 2, __nv_bfloat16: 2, int: 4, float: 4 },
  ...{ long: 8, 'long long': 8, longlong: 8, double: 8 },
};

/** The size of a number or a vector type such as `float4`. */
export function sizeOfType(type: string): number | undefined {
  const bare = type.replace(/\b(const|volatile|signed|unsigned)\b/g, '').trim() || 'int';
  const [, scalar = bare, count = '1'] = /^u?([a-z]+)([1-4])$/.exec(bare) ?? [];
  return Object.hasOwn(scalarBytes, scalar) ? (scalarBytes[scalar] ?? 0) * Number(count) : undefined;
}
