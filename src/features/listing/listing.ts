// A kernel's instructions, grouped under the lines that they came from.
import { diffArrays } from 'diff';
import type { Place, SourceLine } from '../../base/failure.js';
import type { ListingGroup, ListingLine } from './render.js';

export interface Instruction {
  text: string;
  /** Innermost first: the line itself, then the calls that it was inlined into. */
  source: readonly SourceLine[];
  isLabel: boolean;
}

/** An instruction with the innermost of its lines that lies in a cell. */
export type Placed = ListingLine & { place: Place | undefined };

export function group(lines: readonly Placed[]): ListingGroup[] {
  const groups: ListingGroup[] = [];
  lines.forEach((line, i) => {
    // A label belongs with what follows it.
    const { place } = line.isLabel ? (lines.slice(i, i + 4).find((next) => !next.isLabel) ?? line) : line;
    const last = groups.at(-1);
    const isSameLine = last?.place?.cell === place?.cell && last?.place?.line === place?.line;
    // An edit moves unchanged lines to another cell, and what was removed from them should stay in their group.
    if (last && (isSameLine || last.place?.text === place?.text)) {
      last.lines.push(line);
      if (line.change !== 'removed') last.place = place;
    } else {
      groups.push({ place, lines: [line] });
    }
  });
  return groups;
}

/** An instruction without register and label numbers, for diffing: one new instruction renumbers all the rest. */
function normalized({ text }: Placed): string {
  return text
    .replace(/(%[a-z]+|\bU?[RP]|\bB|\$L__BB|\.L_x_)\d[\d_]*|\.reuse\b/g, '$1')
    .replace(/\b_Z\w+?(_param_\d+)?\b/g, '_Z$1');
}

/** A diff: the instructions of both versions in one sequence, marked where added or removed. */
export function changes(before: readonly Placed[], after: readonly Placed[]): Placed[] {
  const parts = diffArrays(before.map(normalized), after.map(normalized), { maxEditLength: 2000 }) ?? [
    { count: before.length, removed: true, added: false },
    { count: after.length, removed: false, added: true },
  ];
  let [old, current] = [0, 0];
  return parts.flatMap(({ count, added, removed }) => {
    const lines = removed ? before.slice(old, old + count) : after.slice(current, current + count);
    if (!added) old += count;
    if (!removed) current += count;
    return lines.map((line) => ({ ...line, change: added ? 'added' : removed ? 'removed' : undefined }));
  });
}
