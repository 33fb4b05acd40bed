// Reads template arguments back from __PRETTY_FUNCTION__, as g++ and clang spell it.

const tidy: [RegExp, string][] = [
  [/\[abi:[^\]]*\]/g, ''],
  [/\b(?:__cxx11|__\d+|_V2|THRUST_\w+_NS|(?:__)?icuda_\w+)::|\{anonymous\}::|\(anonymous namespace\)::/g, ''],
  [/\bbasic_string(_view)?<char>/g, 'string$1'],
  [/\b(long long|long|short) unsigned int\b/g, 'unsigned $1'],
  [/\b(long long|long|short) int\b/g, '$1'],
  [/ >/g, '>'],
];

function argumentOf(signature: string): string {
  return /\[(?:with )?(?:auto )?\w+ = (.*)\]$/s.exec(signature)?.[1] ?? signature;
}

function withoutDefaults(type: string): string {
  const found = /, (?:std|thrust(?:::\w+)?)::(?:\w*allocator|char_traits|default_delete|less|hash|equal_to)</.exec(
    type,
  );
  if (!found) return type;
  let end = found.index + found[0].length;
  for (let depth = 1; depth > 0 && end < type.length; end++)
    depth += Number(type[end] === '<') - Number(type[end] === '>');
  return withoutDefaults(type.slice(0, found.index) + type.slice(end).trimStart());
}

/** A type as people write it, without default arguments and inner namespaces. */
export function tidyType(type: string): string {
  return tidy.reduce((name, [pattern, replacement]) => name.replace(pattern, replacement), withoutDefaults(type));
}

export const typeName = (signature: string) => tidyType(argumentOf(signature));

/** Undefined for a number that no enumerator has, which is spelled as a cast. */
export function enumeratorName(signature: string): string | undefined {
  const name = typeName(signature);
  return /(?:^|\))-?\d+$/.test(name) ? undefined : name.replace(/^.*\)::/, '');
}
