import type { Plan } from '../language/emit/unit.js';
import { resetVariables } from '../language/scope/define.js';
import type { Scope } from '../language/scope/scope.js';

/** Says which variables a cell dropped or reset, in one sentence for each reason. */
export function lossesBetween(before: Scope, after: Scope, { fresh }: Pick<Plan, 'fresh'>): string[] {
  const byReason = new Map<string, string[]>();
  for (const [name, reason] of after.state.dropped) {
    if (before.state.variables.has(name)) byReason.set(reason, [...(byReason.get(reason) ?? []), name]);
  }
  const dropped = [...byReason].map(([reason, names]) => `Dropped ${names.join(', ')}, because ${reason}.`);
  const restarted = resetVariables(before, after, fresh).map(
    (name) => `${name} starts again from its initial value, because its layout changed.`,
  );
  return [...dropped, ...restarted];
}
