// Looks up what an error means by its name, number or message, for %explain.
import { adviceFor } from './advice.js';
import { oldCodes } from './old-codes.js';
import type { Explanation } from './process-state.js';
import { explained } from './wording.js';

interface ErrorCode {
  name: string;
  number: number;
  description: string;
}

/** Reads the error codes and their documentation from the text of driver_types.h or cuda.h. */
export function readErrorCodes(header: string): ErrorCode[] {
  const enumerator = /^\s*(cudaSuccess|cudaError\w+|CUDA_SUCCESS|CUDA_ERROR_\w+)\s*=\s*(\d+)/;
  return header.split('/**').flatMap((piece) => {
    const [comment = '', code = ''] = piece.split('*/');
    const [, name, number] = enumerator.exec(code) ?? [];
    const description = comment
      .replace(/\\ref \S+ "(\w+)"/g, '$1')
      .replace(/^\s*\*|::|\\(deprecated|p)\b/gm, '')
      .replace(/\s+/g, ' ')
      .trim();
    return name ? [{ name, number: Number(number), description }] : [];
  });
}

/** icuda's own error names, for failures that CUDA has no code for. */
const ownErrors: Readonly<Record<string, string>> = {
  CompileError: 'nvcc refused the cell. Nothing ran, and nothing changed.',
  ExitStatus: 'A program or command ended with a status other than 0, or a cell called exit().',
  Interrupted: 'The cell was stopped, and its effects were undone.',
  OutOfBounds:
    'A kernel read or wrote outside an allocation or array. A GPU reports that as cudaErrorIllegalAddress if it is far outside, and not at all if it is near.',
  Race: 'Two threads used the same bytes, at least one wrote them, and nothing ordered the two. Use __syncthreads() or an atomic function.',
  UninitializedRead: 'A kernel read memory that nothing had written. cudaMalloc does not clear memory.',
  DivergentBarrier:
    'Only some threads of a block reached a __syncthreads(). On a GPU that may hang or give wrong results.',
  Mismatch: 'icuda::compare found a difference that rounding does not explain.',
  Unsupported: 'The code uses something that the CPU device lacks, and needs a GPU.',
  UsageError: 'A magic or a function of icuda was used wrongly. %help lists the magics.',
  SIGSEGV:
    'Host code used memory that it has no right to: a null or device pointer, an index far out of bounds, or more stack than there is.',
  SIGABRT: 'Host code called abort(), failed an assert, or damaged the heap.',
  SIGFPE: 'Host code divided an integer by zero.',
  SIGBUS: 'Host code used mapped memory that has nothing behind it.',
  SIGILL: 'Host code reached an instruction that cannot run, as at the end of a function that must return a value.',
  SIGKILL: 'The process was killed, most likely because the host ran out of memory.',
};

export interface Catalog {
  runtime: readonly ErrorCode[];
  driver: readonly ErrorCode[];
  /** What cudaGetErrorString says, by number. */
  message(code: number): string | undefined;
}

const normalize = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '')
    .replace(/^cuda(error)?/, '');

export const errorNames = ({ runtime }: Catalog) => [...runtime.map(({ name }) => name), ...Object.keys(ownErrors)];

function describe({ name, number, description }: ErrorCode, catalog: Catalog, lead = ''): Explanation {
  const message = catalog.message(number);
  const old = [...oldCodes].find(([, oldName]) => oldName === name)?.[0];
  return explained(
    `${lead}${name} (${number})${message ? `: ${message}` : ''}`,
    adviceFor(name),
    description && `CUDA's header says: ${description}`,
    !lead && old !== undefined && old !== number && `Before CUDA 10.1 its number was ${old}.`,
  );
}

function byNumber(number: number, catalog: Catalog): Explanation[] {
  const { runtime, driver } = catalog;
  const today = [...runtime, ...driver].find((code) => code.number === number);
  const oldName = oldCodes.get(number);
  const lead = `Before CUDA 10.1, ${number} meant `;
  const old = runtime.find(({ name }) => name === oldName);
  const formerly = old ? describe(old, catalog, `${lead}today's `) : explained(`${lead}${oldName}, which is gone.`);
  return [...(today ? [describe(today, catalog)] : []), ...(oldName && oldName !== today?.name ? [formerly] : [])];
}

/** The explanations of the errors with this name, number or message. An old number can have two; a miss has none. */
export function explainError(query: string, catalog: Catalog): Explanation[] {
  if (/^(\d+|0x[\da-f]+)$/i.test(query)) return byNumber(Number(query), catalog);
  const wanted = normalize(query);
  const own = Object.entries(ownErrors).find(([name]) => normalize(name) === wanted);
  if (own) return [explained(own[0], own[1])];
  const { runtime, driver } = catalog;
  const ofDriver = driver.find(({ name }) => normalize(name) === wanted);
  const found =
    runtime.find(({ name }) => normalize(name) === wanted) ??
    runtime.find(({ number }) => number === ofDriver?.number) ??
    ofDriver ??
    runtime.find(({ number }) => wanted.length > 5 && normalize(catalog.message(number) ?? '').includes(wanted));
  return found ? [describe(found, catalog)] : [];
}
