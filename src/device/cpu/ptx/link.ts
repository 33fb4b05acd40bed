// Joins the PTX of units that were compiled apart, with -rdc=true.
import { parseModule, type PtxModule } from './module.js';

/** A name that several units define, and that none of them exports, such as `$str`, is told apart by a suffix. */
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
