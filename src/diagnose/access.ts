// Explains a kernel's read or write of memory that it may not touch.
import type { Place } from '../base/failure.js';
import { formatCount } from '../render/units.js';
import { argumentSentence, type PointerArgument, pointerArguments, takesNestedPointers } from './arguments.js';
import type { DeviceAccess } from '../runtime/protocol/finding.js';
import { classify, distance, liveAt, nearest, outside, type Pointer, pointerPhrase } from './pointer.js';
import type { Allocation, Diagnosis, Explanation, Launch, ProcessState, SourceLocation } from './process-state.js';
import { mentions } from './source.js';
import { withoutComments } from '../language/syntax/lexer.js';
import { allocationPhrase, at, explained, hex, launchName, size, volume, valueOf } from './wording.js';

/** One access, and all that is known around it. */
export interface Incident {
  access: DeviceAccess;
  state: ProcessState;
  launch: Launch | undefined;
  place: SourceLocation | undefined;
}

/** Beyond what an overflowed 32-bit index of 16-byte elements can reach. */
const farthestOverrun = 2 ** 36;

export const verbs = { read: 'reads', write: 'writes', atomic: 'updates' } as const;

export const cures: Readonly<Record<Pointer['kind'], string>> = {
  null: 'Allocate it with cudaMalloc before the launch, and check that the call succeeds.',
  host: 'A kernel cannot reach host memory. Pass a copy made with cudaMalloc and cudaMemcpy, or use cudaMallocManaged.',
  shadow: 'Name the variable in the kernel itself, or pass the address that cudaGetSymbolAddress gives.',
  freed: 'Free memory only after the last kernel that uses it.',
  unknown: 'Set the pointer with cudaMalloc. A function that takes it by value cannot allocate it for its caller.',
  live: '',
};

const named = (name: string, explanation: Explanation) => ({ name, ...explanation });
const illegal = (explanation: Explanation) => named('cudaErrorIllegalAddress', explanation);

/** The argument that the access was most likely made through: named on its line, and the closest to it. */
export function likelyArgument(candidates: readonly PointerArgument[], address: bigint, place: Place | undefined) {
  const onLine = candidates.filter(({ name }) => name && mentions(place?.text, name));
  const gap = ({ pointer, address: own }: PointerArgument) => {
    const bytes =
      'allocation' in pointer ? Math.max(0, distance(pointer.allocation, address)) : Math.abs(Number(address - own));
    // Far more indexes are too large than negative.
    return address < own && bytes > 256 ? bytes * 1024 : bytes;
  };
  return (onLine.length ? onLine : candidates).toSorted((a, b) => gap(a) - gap(b))[0];
}

/** Whether one of the lines just above lets an index equal its bound. */
function hasLooseGuard(place: SourceLocation | undefined): boolean {
  const lines = Array.from({ length: 6 }, (_, back) => withoutComments(place?.near(-back)?.text ?? ''));
  return lines.some((line) => /[^<]<=|[^->]>\s*\w+\s*\)\s*return/.test(line));
}

function overrun(incident: Incident, allocation: Allocation, argument: PointerArgument | undefined): Explanation {
  const { access, launch, place } = incident;
  const offset = Number(access.address - allocation.base);
  const unit = argument?.elementBytes;
  const index = unit && Math.floor(Number(access.address - argument.address) / unit);
  const what = unit && argument.name ? `${argument.name}[${index}],` : valueOf(access.bytes);
  const straddles = offset >= 0 && offset < allocation.bytes;
  const where = straddles ? 'across the end of' : outside(allocation, access.address);
  const threads = launch ? volume(launch.grid) * volume(launch.block) : 0;
  const elements = unit ? Math.floor(allocation.bytes / unit) : undefined;
  const lacksSizeof =
    unit &&
    unit > 1 &&
    offset >= 0 &&
    allocation.place &&
    /Malloc/.test(allocation.place.text) &&
    !/sizeof|size|bytes|\*\s*\d/i.test(allocation.place.text);
  return explained(
    `${launchName(launch)} ${verbs[access.kind]} ${what} ${where} ${allocationPhrase(allocation, place)}`,
    elements !== undefined &&
      `That memory holds ${formatCount(elements)} elements, and the launch has ${formatCount(threads)} threads.`,
    offset < 0
      ? 'The index is negative: look at the first element, or for an int that overflows.'
      : distance(allocation, access.address) < (unit ?? access.bytes) && hasLooseGuard(place)
        ? 'The last valid index is one less than the count. Guard the access with `if (i < n)`, not `<=`.'
        : 'Check how the index is computed, and that a guard such as `if (i < n)` stops the threads beyond the data.',
    Boolean(lacksSizeof) && "The allocation's size counts bytes, not elements: it may lack a sizeof.",
  );
}

function globalAccess(incident: Incident): Omit<Diagnosis, 'place'> {
  const { access, state, launch, place } = incident;
  const does = `${launchName(launch)} ${verbs[access.kind]}`;
  const all = pointerArguments(state, launch);
  const ofKind = (kind: Pointer['kind']) =>
    likelyArgument(
      all.filter(({ pointer }) => pointer.kind === kind),
      access.address,
      place,
    );
  const blame = (sentence: string, kind: Pointer['kind'], otherwise = cures[kind]) => {
    const argument = ofKind(kind);
    return illegal(
      explained(sentence, argument && argumentSentence(argument, launch, place), argument ? cures[kind] : otherwise),
    );
  };

  const target = classify(state, access.address, launch?.serial);
  const through = ofKind('live');
  const own = through && 'allocation' in through.pointer ? through.pointer.allocation : undefined;
  const isInReach = (allocation: Allocation | undefined) =>
    allocation !== undefined && distance(allocation, access.address) < farthestOverrun;
  // An index can run so far that it lands in something else.
  const isStray = isInReach(own) && !ofKind(target.kind) && !takesNestedPointers(launch);

  if (target.kind === 'null' || (target.kind === 'unknown' && ofKind('null') && access.address < farthestOverrun))
    return blame(
      `${does} through a null pointer`,
      'null',
      'The pointer was never set, or a malloc or new in the kernel failed.',
    );
  if (target.kind === 'shadow') return blame(`${does} host memory: ${pointerPhrase(target, place)}`, 'shadow');
  if (target.kind === 'freed' && !isStray)
    return blame(`${does} freed memory: ${pointerPhrase(target, place)}`, 'freed');
  if (target.kind === 'host' && !isStray) {
    const nested =
      'The pointer was stored in other data. Copying a struct or an array of pointers does not copy what they point to: give each its own cudaMalloc and cudaMemcpy.';
    return blame(`${does} host memory`, 'host', nested);
  }
  const wild = ofKind('unknown');
  if (wild && Math.abs(Number(access.address - wild.address)) < (own ? distance(own, access.address) : Infinity))
    return blame(`${does} through a pointer that was never set`, 'unknown');

  const near = nearest(liveAt(state, launch?.serial), access.address);
  const isOwn =
    own && (own === near || (through?.name && mentions(place?.text, through.name) && !takesNestedPointers(launch)));
  const allocation = isOwn && isInReach(own) ? own : near;
  if (allocation && isInReach(allocation))
    return named('OutOfBounds', overrun(incident, allocation, allocation === own ? through : undefined));
  return illegal(
    explained(
      `${does} ${size(access.bytes)} at ${hex(access.address)}, which is near no allocation`,
      'The pointer was never set, or the index is garbage.',
    ),
  );
}

/** The declarations of shared arrays between the kernel's first line and the spot. */
function sharedDeclarations(place: SourceLocation | undefined): string[] {
  const lines = Array.from({ length: 400 }, (_, back) => withoutComments(place?.near(-back)?.text ?? ''));
  return lines.filter((line) => line.includes('__shared__')).map((line) => line.trim());
}

function sharedAccess({ access, launch, place }: Incident, extent: number | undefined): Explanation {
  const does = `${launchName(launch)} ${verbs[access.kind]}`;
  const declarations = sharedDeclarations(place);
  const arrayIn = (line: string) => /(\w+)\s*\[/.exec(line.slice(line.indexOf('__shared__')))?.[1] ?? '';
  const declaration = declarations.find((line) => mentions(place?.text, arrayIn(line))) ?? declarations[0];
  const array = declaration && mentions(place?.text, arrayIn(declaration)) ? arrayIn(declaration) : undefined;
  const where = extent === undefined ? '' : `, at byte ${formatCount(access.address)} of ${formatCount(extent)}`;
  if (!launch || !declaration?.includes('extern')) {
    return explained(
      `${does} outside ${array ? `the shared array ${array}` : 'its shared memory'}${where}`,
      'Shared memory belongs to one block: index it with threadIdx, not with the global index, and size it for the whole block.',
    );
  }
  const threads = volume(launch.block);
  return explained(
    `${does} outside ${array ? `extern __shared__ ${array}[]` : 'its dynamic shared memory'}, to which the launch${at(launch.place, place)} gives ${size(launch.sharedBytes)}`,
    `The third launch argument is its size in bytes. One ${access.bytes}-byte element for each of ${formatCount(threads)} threads takes ${threads * access.bytes}.`,
  );
}

export function explainAccess(incident: Incident, extent: number | undefined): Omit<Diagnosis, 'place'> {
  const { access, launch } = incident;
  if (access.space === 'global') return globalAccess(incident);
  if (access.space === 'shared') return named('OutOfBounds', sharedAccess(incident, extent));
  const memory = access.space === 'local' ? "a thread's local array" : 'its constant memory or parameters';
  const where = extent === undefined ? '' : `, at byte ${formatCount(access.address)} of ${formatCount(extent)}`;
  const sentence = `${launchName(launch)} ${verbs[access.kind]} outside ${memory}${where}`;
  return named('OutOfBounds', explained(sentence, "Check the index against the array's declared size."));
}
