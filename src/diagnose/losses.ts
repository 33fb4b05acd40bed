import type { Plan } from '../language/emit/unit.js';
import type { Scope } from '../language/scope/scope.js';

/** Says which variables a cell dropped or reset, in one sentence for each reason. */
export function lossesBetween(before: Scope, after: Scope, { reset }: Pick<Plan, 'reset'>): string[] {
  const byReason = new Map<string, string[]>();
  for (const [name, reason] of after.state.dropped) {
    if (before.state.variables.has(name)) byReason.set(reason, [...(byReason.get(reason) ?? []), name]);
  }
  const dropped = [...byReason].map(([reason, names]) => `Dropped ${names.join(', ')}, because ${reason}.`);
  const restarted = reset.map((name) => `${name} starts again from its initial value, because its layout changed.`);
  return [...dropped, ...restarted];
}
