// Tracks the compiled code that values hold: function pointers, lambdas, virtual methods and graphs. An edit misses it.
import { digest, type SourceWarning } from '../syntax/cell.js';
import type { Code, Statement, VariableDeclaration } from '../syntax/item.js';
import { textAt } from '../syntax/tokens.js';
import { closure, dependencies, entriesNamedBy } from './reach.js';
import { codeDigest, type Entry, type Scope, type Variable } from './scope.js';

const isPlainData = (type: string) =>
  /^(?:std::vector<)?(?:(?:bool|char|short|int|long|float|double|signed|unsigned|const|void)\d?[ *]*)+(?:\[|,|$)/.test(
    type,
  );
const isGraph = (type: string) => /^CUgraph(?:Exec)?_st\*$/.test(type);
const isVirtual = ({ definition }: Entry) => definition.tokens.some(({ text }) => /^(virtual|override)$/.test(text));

/** Changes when a function or class does, or when a variable that it uses, or of this name, is declared again. */
function digestOf(scope: Scope, name: string): string {
  const generationOf = (value: string) => scope.state.variables.get(value)?.generation ?? '';
  const parts = dependencies(scope, scope.named(name)).map(({ definition, values }) =>
    [codeDigest(definition), ...[...values].map(generationOf)].join(),
  );
  return digest(String(generationOf(name)), ...parts.sort());
}

function held(scope: Scope, entries: readonly Entry[], variables: readonly string[] = []): [string, string][] {
  const names = new Set([...entries.flatMap(({ definition }) => [...definition.names.keys()]), ...variables]);
  return [...names].map((name) => [name, digestOf(scope, name)]);
}

/** The code that a value made by `code` may hold. */
function heldBy(scope: Scope, code: Code): [string, string][] {
  const isHeld = (entry: Entry) => {
    const { kind, names, type, function: parts } = entry.definition;
    if (type?.hasDeviceVirtuals || (parts && !parts.runsOnHost && !parts.isKernel)) return false;
    return type
      ? isVirtual(entry)
      : kind === 'function' && [...names.keys()].some((name) => code.inLambdas.has(name) || code.addressed.has(name));
  };
  const referred = [...code.inLambdas].filter((name) => scope.state.variables.has(name) && !code.captured.has(name));
  return held(scope, entriesNamedBy(scope, code).filter(isHeld), referred);
}

const assigns = ({ tokens }: Code) => textAt(tokens, 1) === '=';

/** Records in the variables what a cell's declarations and statements stored there. */
export function withHeldCode(scope: Scope, steps: readonly (Statement | VariableDeclaration)[]): Scope {
  const variables = new Map(scope.state.variables);
  const hold = (variable: Variable | undefined, code: () => [string, string][], replaces: boolean) => {
    if (!variable || isPlainData(variable.type)) return;
    variables.set(variable.name, {
      ...variable,
      holds: new Map([...((!replaces && variable.holds) || []), ...code()]),
    });
  };
  for (const step of steps) {
    const stores = step.tokens.some(({ text }) => /^(=|push_back|emplace\w*|insert|reset)$/.test(text));
    const names = step.kind === 'variable' ? step.names : stores ? [textAt(step.tokens, 0)] : [];
    for (const name of names) hold(variables.get(name), () => heldBy(scope, step), assigns(step));
  }
  if (steps.some(buildsGraph)) {
    const reached = closure(
      scope,
      steps.flatMap((step) => entriesNamedBy(scope, step)),
    );
    const kernels = [...reached].filter(({ definition }) => definition.function?.isKernel);
    for (const variable of variables.values()) {
      const isUsed = isGraph(variable.type) && steps.some(({ mentions }) => mentions.has(variable.name));
      if (isUsed) hold(variable, () => held(scope, kernels), true);
    }
  }
  return scope.with({ variables });
}

const buildsGraph = ({ mentions }: Code) =>
  [...mentions].some((name) =>
    /^cuda(?:StreamEndCapture|GraphAdd\w*Node|GraphInstantiate\w*|GraphExecUpdate)$/.test(name),
  );

/** Warns at the first use of each variable whose code has been edited since. */
export function staleCodeWarnings(scope: Scope, steps: readonly (Statement | VariableDeclaration)[]): SourceWarning[] {
  const rebuildsGraph = steps.some(buildsGraph);
  return [...scope.state.variables.values()].flatMap(({ name, type, holds = new Map<string, string>() }) => {
    const declares = (step: Statement | VariableDeclaration) => step.kind === 'variable' && step.names.includes(name);
    const use = holds.size ? steps.find((step) => step.mentions.has(name) || declares(step)) : undefined;
    if (!use || declares(use) || (assigns(use) && textAt(use.tokens, 0) === name)) return [];
    if (/^(delete|cudaGraph\w*Destroy)$/.test(textAt(use.tokens, 0)) || (rebuildsGraph && isGraph(type))) return [];
    const stale = [...holds].filter(([code, was]) => digestOf(scope, code) !== was).map(([code]) => code);
    const sentence = `${name} was made before ${stale.join(', ')} changed, and still uses the old one.`;
    return stale.length ? { at: use.span, sentence, advice: `Run the code that makes ${name} again.` } : [];
  });
}
