// Writes the fragment that evaluates --where at every point of a space. The parameters are variables there, so that
// one small build serves for all of them, and the condition can be any C++ that names the notebook's data.
import { spanText } from '../../../language/syntax/cell.js';
import { isNumber, Space, type Parameter } from '../space.js';
import { keepVariables, onMagicLine } from './harness.js';
import { asMacro } from './overrides.js';
import { isPlainConstant } from './reach.js';
import { namesIn, type TimedCell } from './timed-cell.js';

export function surveyFor(cell: TimedCell, space: Space, conditions: readonly string[]): string {
  const where = conditions.map((condition) => `(${condition})`).join(' && ') || 'true';
  const { used, lines } = dependenciesOf(cell, where);
  const choice = (parameter: Parameter) =>
    `icuda_point / ${space.strides[space.parameters.indexOf(parameter)]} % ${parameter.values.length}`;

  const numbers = used.filter(({ values }) => values.every(isNumber));
  const variables = numbers.flatMap((parameter) => {
    const { name, values } = parameter;
    const type = values.every((value) => /^-?\d{1,9}$/.test(value))
      ? 'int'
      : `decltype(${values.map((value) => `(${value})`).join(' + ')})`;
    return [
      `#undef ${name}`,
      `static const ${type} icuda_${name}[] = {${values.join()}}; const auto ${name} = icuda_${name}[${choice(parameter)}];`,
    ];
  });

  // A type cannot be held in a variable, so the condition is written out for each.
  const words = new Space(used.filter((parameter) => !numbers.includes(parameter)));
  const branches = Array.from({ length: words.size }, (_, point) => {
    const choices = words.choicesAt(point);
    return [
      `if (${words.parameters.map((parameter, i) => `${choice(parameter)} == ${choices[i]}`).join(' && ') || 'icuda_point >= 0'}) {`,
      ...Object.entries(words.variantAt(point)).flatMap(([name, value]) => [`#undef ${name}`, asMacro(name, value)]),
      ...lines,
      `return ${where}; }`,
    ];
  });
  const opening = `{ ${keepVariables(cell.reach)} ::icuda::tuning::survey(${space.size}, [&](long icuda_point) -> bool {`;
  return [opening, ...onMagicLine(...variables, ...branches.flat(), 'return false; }); }')].join('\n');
}

/** The parameters that a condition uses, and lines that redefine the constants and macros that depend on them. */
function dependenciesOf({ parameters, reach: { scope } }: TimedCell, where: string) {
  const used = new Set<Parameter>();
  const lines = new Set<string>();
  const known = new Map<string, boolean>();

  /** True if the name means something else here than in the notebook. */
  function visit(name: string): boolean {
    const parameter = parameters.find((other) => other.name === name);
    if (parameter) return Boolean(used.add(parameter));
    if (known.has(name)) return known.get(name) ?? false;
    known.set(name, false);

    const macro = scope.macros.get(name);
    const constant = scope.named(name).findLast(isPlainConstant);
    const text = macro
      ? spanText(macro.span)
      : constant && spanText(constant.definition.span, constant.definition.edits);
    if (!text) return false;
    const varies =
      namesIn(text.replace(/^#/, '')).map(visit).includes(true) || constant?.generation === scope.state.generation;
    if (macro) lines.add(`#undef ${name}\n${text}`);
    else if (varies) lines.add(`${text.replace(/\bconstexpr\b/, 'const').replace(/\b(static|inline)\b/g, '')};`);
    known.set(name, varies);
    return varies;
  }
  namesIn(where).forEach(visit);
  return { used: [...used], lines: [...lines] };
}
