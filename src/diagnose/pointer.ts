// Classifies an address: null, in a live or freed allocation, a device variable's host shadow, or host memory.
import type { Place } from '../base/failure.js';
import type { Allocation, ProcessState } from './process-state.js';
import { allocationPhrase, at, hex, size } from './wording.js';

export type Pointer =
  | { kind: 'null' }
  | { kind: 'live' | 'freed'; allocation: Allocation; offset: number }
  | { kind: 'shadow'; name: string; bytes: number; offset: number }
  | { kind: 'host'; isStack: boolean }
  | { kind: 'unknown'; address: bigint };

/** Nothing is ever mapped below this, so such an address is a null pointer with an index. */
const lowestAddress = 65536n;

const contains = ({ base, bytes }: { base: bigint; bytes: number }, address: bigint) =>
  address >= base && address < base + BigInt(bytes);

/** The allocations that were live when the launch with this serial was made. */
export function liveAt(state: ProcessState, serial = Infinity): Allocation[] {
  const isMade = (allocation: Allocation) => allocation.kind === 'symbol' || allocation.serial < serial;
  return state.allocations.filter((one) => isMade(one) && (!one.freed || one.freed.serial > serial));
}

export function classify(state: ProcessState, address: bigint, serial = Infinity): Pointer {
  if (address < lowestAddress) return { kind: 'null' };
  const live = liveAt(state, serial).find((allocation) => contains(allocation, address));
  const freed = state.allocations.findLast((one) => one.freed && one.freed.serial < serial && contains(one, address));
  const allocation = live ?? freed;
  if (allocation) return { kind: live ? 'live' : 'freed', allocation, offset: Number(address - allocation.base) };
  const shadow = state.shadows.find((variable) => contains(variable, address));
  if (shadow) return { kind: 'shadow', ...shadow, offset: Number(address - shadow.base) };
  const range = state.hostRanges.find(({ begin, end }) => address >= begin && address < end);
  return range ? { kind: 'host', isStack: range.isStack } : { kind: 'unknown', address };
}

/** How far outside the allocation an address lies: 0 for the first byte past its end. */
export function distance({ base, bytes }: Allocation, address: bigint): number {
  return Number(address < base ? base - address : address - base - BigInt(bytes));
}

export function nearestAllocation(allocations: readonly Allocation[], address: bigint): Allocation | undefined {
  return allocations.toSorted((a, b) => distance(a, address) - distance(b, address))[0];
}

/** Says where an address lies outside an allocation: `just past the end of`, `40 bytes before the start of`. */
export function outside(allocation: Allocation, address: bigint): string {
  const gap = distance(allocation, address);
  if (address < allocation.base) return `${size(gap)} before the start of`;
  return `${gap > 0 ? size(gap) : 'just'} past the end of`;
}

/** Describes a pointer, in words that can follow "the argument is". */
export function pointerPhrase(pointer: Pointer, from: Place | undefined): string {
  switch (pointer.kind) {
    case 'null':
      return 'a null pointer';
    case 'host':
      return pointer.isStack ? 'host memory (a local variable)' : 'host memory';
    case 'shadow':
      return `the host's stand-in for the device variable ${pointer.name}`;
    case 'unknown':
      return `${hex(pointer.address)}, which lies in no allocation`;
  }
  const { allocation, offset } = pointer;
  const whole = `${offset ? `${size(offset)} into ` : ''}${allocationPhrase(allocation, from)}`;
  return pointer.kind === 'live' ? whole : `${whole}, which was freed${at(allocation.freed?.place, from)}`;
}
