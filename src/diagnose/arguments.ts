// A launch's arguments, with their names and what they point to.
import type { Place } from '../base/failure.js';
import { parameterTypes, sizeOfType } from '../language/signatures.js';
import { classify, type Pointer, pointerPhrase } from './pointer.js';
import type { Launch, ProcessState } from './process-state.js';
import { launchArguments, parameterNames } from './source.js';
import { at, launchName } from './wording.js';

export interface PointerArgument {
  /** Its position in the argument list, counted from 1. */
  position: number;
  /** The parameter's name, and the expression that the launch passes for it. */
  name?: string;
  written?: string;
  /** True for a pointer within a struct that is passed by value. */
  isMember: boolean;
  elementBytes?: number;
  address: bigint;
  pointer: Pointer;
}

const pointeeBytes = (type: string) => sizeOfType(type.replace(/\*[^*]*$/, ''));

export function pointerArguments(state: ProcessState, launch: Launch | undefined): PointerArgument[] {
  if (!launch?.kernel) return [];
  const types = parameterTypes(launch.kernel);
  const names = parameterNames(launch, launchName(launch));
  const written = launchArguments(launch);
  return launch.arguments.flatMap((bytes, index) => {
    const type = (types.length === launch.arguments.length && types[index]) || '';
    const isPointer = /\*( |const|restrict|__restrict)*$|\(\*\) ?\[/.test(type);
    if (!isPointer && sizeOfType(type) && type) return [];
    const words = Array.from({ length: Math.floor(bytes.length / 8) }, (_, word) => bytes.readBigUInt64LE(word * 8));
    return words
      .map((address) => ({
        position: index + 1,
        name: names[index],
        written: written[index],
        isMember: !isPointer,
        elementBytes: isPointer ? pointeeBytes(type) : undefined,
        address,
        pointer: classify(state, address, launch.serial),
      }))
      .filter(({ pointer }) => isPointer || !['null', 'unknown'].includes(pointer.kind));
  });
}

/** Whether an argument may lead to further pointers, as a struct or a pointer to pointers can. */
export function takesNestedPointers(launch: Launch | undefined): boolean {
  return parameterTypes(launch?.kernel ?? '').some((type) => !pointeeBytes(type));
}

/** `Argument 1 (in) of the launch on line 18 is host memory.` */
export function argumentSentence(argument: PointerArgument, launch: Launch | undefined, from?: Place): string {
  const { position, name, written, isMember, pointer } = argument;
  const label = name && written && name !== written ? `${name} = ${written}` : (written ?? name);
  const subject = `Argument ${position}${label ? ` (${label})` : ''} of the launch${at(launch?.place, from)}`;
  return `${subject} ${isMember ? 'holds a pointer to' : 'is'} ${pointerPhrase(pointer, from)}.`;
}
