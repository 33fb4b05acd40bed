/** Unnamed namespaces get a name that differs between any two builds. Mangling puts its length before it. */
export function anonymous(text: string): string {
  return text.replace(
    /(\d\d)(_(?:INTERNAL|GLOBAL__N)_\w+)/g,
    (_, length, name) => `_ANON_${anonymous(name.slice(Number(length)))}`,
  );
}

/** A module's functions and the variables that they use, in a form that does not depend on what else nvcc saw. */
export function essenceOf(ptx: string): string[] {
  const files = new Map(
    [...ptx.matchAll(/^\s*\.file\s+(\d+) "(.*)"/gm)].map(([, number, path]) => [number, path.split('/').at(-1)]),
  );
  const code = ptx
    .replace(/^\s*\.section\s+\.debug_str[^]*/m, '')
    .replace(/^\s*\.file\b.*|\/\/.*/gm, '')
    // Columns count in the preprocessor's output, which is indented differently just after a line mark.
    .replace(/(\.loc\s+|inlined_at )(\d+) (\d+) \d+/g, (_, word, number, line) => `${word}${files.get(number)} ${line}`)
    .replace(/function_name \S+/g, '')
    .replace(/\n\s*\n/g, '\n');
  const isUsed = (name: string) => code.split(name).length > 2;
  return code
    .split('\n')
    .filter((line) => {
      const unusedOfHeaders = /^(?:\.\w+ )?\.(?:global|const) .* (_ZN\S*?(?:4cuda|6thrust|3cub|St)\w*)\[\d+\];/.exec(
        line,
      )?.[1];
      return !unusedOfHeaders || isUsed(unusedOfHeaders);
    })
    .slice(/\.(entry|func|global|const)\b/.test(code) ? 0 : Infinity);
}
