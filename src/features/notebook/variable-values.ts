// Reads variables' values from their bytes, without running any code of the user's.
import { formatNumber, quote } from '../../render/scalar.js';
import type { MessageHandlers } from '../../runtime/protocol/message.js';
import type { CellRequest } from '../../session/evaluator.js';
import type { Notebook } from '../../session/notebook.js';

const maxElements = 8;
const maxCharacters = 60;

/** By the demangler's name for the type: its size, and how to read one. */
const readers: Record<string, [number, (bytes: Buffer) => unknown]> = {
  bool: [1, (bytes) => bytes[0] !== 0],
  char: [1, (bytes) => bytes.readInt8()],
  'signed char': [1, (bytes) => bytes.readInt8()],
  'unsigned char': [1, (bytes) => bytes.readUInt8()],
  short: [2, (bytes) => bytes.readInt16LE()],
  'unsigned short': [2, (bytes) => bytes.readUInt16LE()],
  int: [4, (bytes) => bytes.readInt32LE()],
  'unsigned int': [4, (bytes) => bytes.readUInt32LE()],
  long: [8, (bytes) => bytes.readBigInt64LE()],
  'long long': [8, (bytes) => bytes.readBigInt64LE()],
  'unsigned long': [8, (bytes) => bytes.readBigUInt64LE()],
  'unsigned long long': [8, (bytes) => bytes.readBigUInt64LE()],
  float: [4, (bytes) => formatNumber(bytes.readFloatLE(), { family: 'float', bytes: 4 })],
  double: [8, (bytes) => formatNumber(bytes.readDoubleLE(), { family: 'float', bytes: 8 })],
};

/** `bytes` are the first of `size`. Undefined for a type that only its own code could show. */
function valueText(fullType: string, size: number, bytes: Buffer): string | undefined {
  const type = fullType.replace(/ (const|volatile)\b/g, '');
  if (type.startsWith('std::__cxx11::basic_string<char,')) {
    return quote(bytes.toString('utf8', 0, maxCharacters), size > maxCharacters);
  }
  if (type.endsWith('*') && size === 8) {
    return bytes.readBigUInt64LE() ? `0x${bytes.readBigUInt64LE().toString(16)}` : 'nullptr';
  }
  const element =
    type === 'dim3' ? 'unsigned int' : /^(?:std::vector<)?([a-z ]+?)(?: \[\d+\]|, std::allocator<.*)$/.exec(type)?.[1];
  const [width, read] = (Object.hasOwn(readers, element ?? type) && readers[element ?? type]) || [];
  if (!width || !read || !size) return undefined;
  if (!element) return String(read(bytes));
  const count = size / width;
  const shown = Array.from({ length: Math.min(count, maxElements) }, (_, i) => read(bytes.subarray(i * width)));
  return `[${shown.join(', ')}${count > maxElements ? `, … ${count} in all` : ''}]`;
}

/** The values of these variables, or of all, by name. With no `cell` to wait in, only those that are at hand. */
export async function readValues(notebook: Notebook, names: readonly string[], cell?: CellRequest) {
  const values = new Map<string, string>();
  const handlers: MessageHandlers = {
    'cell.variable': ({ fields: { name, type, size }, payload }) => {
      const text = valueText(type, size, payload);
      return void (text !== undefined && values.set(name, text));
    },
  };
  await notebook.commands.call('listVariables', names, handlers, cell);
  return values;
}
