// Reads what native/cpu-device/checks/tracer.cpp recorded of one launch.
import { kernelName } from '../../language/signatures.js';
import { parameterNames } from '../../diagnose/source.js';
import type { Place } from '../../base/failure.js';
import type { Fields, Message, MessageContext } from '../../runtime/protocol/message.js';
import { type Counts, counts } from '../../runtime/protocol/cpu-device.js';
import type { Device } from '../../device/device.js';
import type { Module } from '../../device/cpu/module.js';

/** One thread's access. Those that a warp made together have the same `request`, and requests count up. */
export interface Touch {
  /** In bytes from the start of the array. */
  offset: number;
  /** Within the block. */
  thread: number;
  request: number;
}

/** One kind of access to one allocation or variable, by the block that was followed. */
export interface TracedArray {
  space: 'global' | 'shared';
  kind: 'read' | 'write' | 'atomic';
  /** The same for all kinds of access to this array. */
  base: string;
  bytes: number;
  elementBytes: number;
  /** Of the variable, or of the kernel's parameter that points into it. */
  name: string;
  /** Where it was first accessed. */
  place?: Place;
  touches: Touch[];
}

export interface Trace extends Fields<'cpu.launching'> {
  /** In the order of the source. Lines outside the notebook are counted together, last. */
  lines: { place?: Place; counts: Counts }[];
  /** How many blocks, spread over the grid, the lines were counted in. */
  countedBlocks: number;
  arrays: TracedArray[];
  /** The block made more accesses than were kept. */
  truncated: boolean;
}

const touchBytes = 32;

/** `tile` of `_ZZ9transposePfE4tile_0`. */
function variableName(mangled: string): string {
  for (const { index } of mangled.startsWith('_Z') ? mangled.matchAll(/\d/g) : []) {
    const [, length = '', rest = ''] = /^(\d+)(.*)/.exec(mangled.slice(index)) ?? [];
    if (rest.length >= Number(length) && /^(E|_\d+)?$/.test(rest.slice(Number(length))))
      return rest.slice(0, Number(length));
  }
  return mangled;
}

function parametersOf(module: Module | undefined, index: number, signature: string, context: MessageContext): string[] {
  const { head, parameters } = module?.outline(index) ?? {};
  const near = (offset: number) => head && context.locate([{ ...head, line: head.line + offset }]);
  const place = near(0);
  return place && parameters
    ? parameterNames({ definition: { ...place, near, callers: [] }, arguments: parameters }, kernelName(signature))
    : [];
}

export function readTrace(message: Message<'cpu.trace'>, context: MessageContext, { loaded }: Device): Trace {
  const { module: id, function: index, ...fields } = message.fields;
  const module = loaded?.modules[id];
  const placeOf = (location: number) => context.locate(loaded?.locations.at(location).source ?? []);

  const parameters = parametersOf(module, index, fields.kernel, context);
  const arrays = fields.arrays.map(({ location, argument, variable, ...array }): TracedArray => {
    const variables = array.space === 'shared' ? module?.sharedVariables : module?.variables;
    const declared = variables?.[variable]?.name;
    const unnamed = array.space === 'shared' ? 'dynamic shared memory' : 'an allocation';
    const passed = argument < 0 ? unnamed : parameters[argument] || `argument ${argument + 1}`;
    return { ...array, name: declared ? variableName(declared) : passed, place: placeOf(location), touches: [] };
  });
  for (let at = 0; at < message.payload.length; at += touchBytes) {
    const field = (index: number) => message.payload.readDoubleLE(at + 8 * index);
    arrays[field(0)]?.touches.push({ offset: field(1), thread: field(2), request: field(3) });
  }

  const lines = new Map<number, Trace['lines'][number]>();
  for (const line of fields.lines) {
    const place = placeOf(line.location);
    const order = place ? place.cell * 2 ** 24 + place.line : Infinity;
    const sum = lines.get(order)?.counts;
    if (sum) for (const key of counts.keyof().options) sum[key] += line.counts[key];
    else lines.set(order, { place, counts: line.counts });
  }
  return { ...fields, arrays, lines: [...lines].sort(([a], [b]) => a - b).map(([, line]) => line) };
}
