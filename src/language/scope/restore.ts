import { changedType } from './layout.js';
import { isGlobal, type Scope, type ScopeState } from './scope.js';

/** The current definitions with the variables of an earlier state, except those that no longer fit them. */
export function withOnlyVariables(
  scope: Scope,
  earlier: Pick<ScopeState, 'variables' | 'kernels'>,
  reason: string,
): Scope {
  const variables = new Map(
    [...earlier.variables].filter(
      ([name, { layouts }]) => !changedType(scope, layouts) && !scope.named(name).some(isGlobal),
    ),
  );
  const dropped = new Map(scope.state.dropped);
  for (const name of scope.state.variables.keys()) dropped.set(name, reason);
  for (const name of variables.keys()) dropped.delete(name);
  return scope.with({ variables, dropped, kernels: earlier.kernels });
}
