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
  const items = [''];
  let depth = 0;
  for (const [piece] of list.matchAll(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|_cast<[^>]*>|[^]/g)) {
    if ((types ? /^[([{<]$/ : /^[([{]$/).test(piece)) depth++;
    if ((types ? /^[)\]}>]$/ : /^[)\]}]$/).test(piece)) depth--;
    items.push(...(piece === ',' && depth === 0 ? [''] : [`${items.pop()}${piece}`]));
  }
  return list.trim() ? items.map((item) => item.trim()) : [];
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
