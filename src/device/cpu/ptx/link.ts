// Links the PTX of translation units that were compiled separately, with -rdc=true.
import { parseModule, type PtxModule } from './module.js';

/** Merges modules. A private name that several define, such as `$str`, is made unique with a suffix. */
export function linkModules(sources: readonly string[]): PtxModule {
  const linked: PtxModule = { target: 0, functions: [], variables: [] };
  const taken = new Set<string>();
  sources.forEach((source, unit) => {
    const own =
      unit > 0 ? source.matchAll(/^\.(?:func\s*(?:\([^)]*\))?|global|const|shared)[^(;=]*?([\w$]+)\s*[([;=]/gm) : [];
    const clashes = new Set(Array.from(own, ([, name = '']) => name).filter((name) => taken.has(name)));
    const rename = (word: string) => (clashes.has(word) ? `${word}$unit${unit}` : word);
    const { target, functions, variables } = parseModule(clashes.size ? source.replace(/[\w$]+/g, rename) : source);
    linked.target ||= target;
    linked.functions.push(...functions);
    linked.variables.push(...variables);
    for (const { name } of [...functions, ...variables]) taken.add(name);
  });
  return linked;
}
