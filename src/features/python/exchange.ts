// Hands variables from C++ to Python and back, through files in the notebook's private folder.
// Each direction takes one build, however many variables there are.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { z } from 'zod';
import { arrayOf, type ArrayView, hasExtent, product, threeSizes } from '../show/array.js';
import type { Value } from '../../runtime/protocol/value.js';
import { usageError } from '../../base/failure.js';
import { formatCount } from '../../render/units.js';
import type { CellRequest } from '../../session/evaluator.js';
import type { Notebook } from '../../session/notebook.js';
import type { MessageHandlers } from '../../runtime/protocol/message.js';
import { pythonOf } from './python.js';

interface Operand {
  name: string;
  /** C++ expressions, for a pointer that is to have a shape. */
  sizes: string[];
  isInput: boolean;
}

/** A C++ variable as the worker has described it. */
interface Described extends Operand {
  value?: Value;
  array?: ArrayView;
  /** Where an input's elements have been saved. */
  path: string;
  problem?: string;
}

const cppTypes: Readonly<Record<string, string>> = {
  bool: 'bool',
  float32: 'float',
  float64: 'double',
  complex64: 'std::complex<float>',
  complex128: 'std::complex<double>',
  ...Object.fromEntries(
    [8, 16, 32, 64].flatMap((bits) => ['int', 'uint'].map((kind) => [kind + bits, `${kind}${bits}_t`])),
  ),
};

const written = z.object({ dtype: z.string(), count: z.number(), isScalar: z.boolean() });
const layoutOf = ({ fields, stride, shape }: ArrayView) => ({ fields, stride, shape });

function readOperand(text: string, isInput: boolean): Operand {
  const [, name, sizes = ''] = /^([A-Za-z_]\w*)((?:\[[^\][]+\]){0,3})$/.exec(text) ?? [];
  if (!name)
    throw usageError(`${text} is not the name of a variable`, 'Write NAME, or NAME[ROWS][COLUMNS] for a pointer.');
  return { name, sizes: sizes.match(/[^\][]+/g) ?? [], isInput };
}

/** Runs Python code between copying `inputs` to it and `outputs` from it. */
export async function runWithVariables(
  code: string,
  names: { inputs: readonly string[]; outputs: readonly string[] },
  cell: CellRequest,
  notebook: Notebook,
): Promise<void> {
  const { scope } = notebook;
  const isKnown = ({ name }: Operand) => scope.kindOf(name) !== undefined || scope.macros.has(name);
  const inputs = names.inputs.map((text) => readOperand(text, true));
  const outputs = names.outputs.map((text) => readOperand(text, false));
  const unknown = inputs.find((input) => !isKnown(input));
  if (unknown) throw usageError(`C++ has no variable ${unknown.name}`);
  const isApart = ({ name, sizes }: Operand) => sizes.length > 0 || !inputs.some((input) => input.name === name);
  const described = await describe([...inputs, ...outputs.filter(isKnown).filter(isApart)], cell, notebook);

  for (const input of described.filter(({ isInput }) => isInput)) await handOver(input, cell, notebook);
  await pythonOf(notebook).run(code, cell);
  if (outputs.length === 0) return;
  if (notebook.scope !== scope) throw usageError('the cell also ran C++, so -o cannot tell what it would overwrite');
  const statements: string[] = [];
  for (const { name } of outputs) {
    const target = described.findLast((one) => one.name === name);
    statements.push(await takeBack(name, target, cell, notebook));
  }
  const text = statements.join(' ');
  await notebook.commands.run(await notebook.commands.compile(text, { ...cell, code: text }), cell, { quiet: true });
}

function problemOf(value: Value & { kind: 'array' }, array: ArrayView, { name, sizes }: Operand): string | undefined {
  const owned = value.count === undefined ? value.memory.available : value.count * value.stride;
  if (value.memory.kind === 'nowhere' && value.count !== 0) return 'points to no live allocation';
  if (sizes.length === 0 && !hasExtent(value))
    return `is a pointer of unknown extent, so give its size: ${name}[COUNT]`;
  if (array.fields.length === 0) return `holds ${array.type}, which is not made of numbers`;
  const fits = product(array.shape) * array.stride <= (owned ?? Number.MAX_SAFE_INTEGER);
  return fits ? undefined : `is smaller than [${array.shape.join('][')}]`;
}

/** Also saves the inputs' elements. Leaves nothing to replay. */
async function describe(operands: readonly Operand[], cell: CellRequest, notebook: Notebook): Promise<Described[]> {
  if (operands.length === 0) return [];
  const all = operands.map((operand): Described => ({ ...operand, path: join(notebook.folder, randomUUID()) }));
  const code = all
    .map(({ name, sizes }) => `icuda::show(${[name, ...sizes.map((size) => `size_t(${size})`)].join(', ')});`)
    .join(' ');
  const compiled = await notebook.commands.compile(code, { ...cell, code });
  const waiting = [...all];
  let current: Described | undefined;
  const handlers: MessageHandlers = {
    'display.call': ({ fields }) => {
      const [value, ...sizes] = fields.arguments;
      if (!(current = waiting.shift())) return undefined;
      current.value = value;
      if (value?.kind !== 'array') return undefined;
      const array = (current.array = arrayOf(
        value,
        sizes.map((size) => Number('text' in size && size.text)),
      ));
      if ((current.problem = problemOf(value, array, current)) || !current.isInput) return undefined;
      const [depth, rows, columns] = threeSizes(array.shape);
      const { memory, stride, rowPitch } = array;
      return ['save', memory.address, Number(memory.onDevice), depth * rows, columns * stride, rowPitch, current.path];
    },
    'display.answer': ({ fields }) => {
      if (fields.unreadable && current) current.problem = 'reaches past readable memory, or the disk is full';
      return undefined;
    },
  };
  const { failure } = await notebook.commands.runIsolated(compiled, cell, { inPlace: true, handlers, quiet: true });
  if (failure) throw failure;
  for (const { name, problem } of all) if (problem) throw usageError(`${name} ${problem}`);
  return all;
}

async function handOver({ name, value, array, path }: Described, cell: CellRequest, notebook: Notebook): Promise<void> {
  const send = (kind: string, fields: object) => pythonOf(notebook).request(kind, { name, ...fields }, cell);
  if (array) await send('load', { path, layout: layoutOf(array) });
  else if (value?.kind === 'text') await send('text', { value: value.text });
  else if (value?.kind === 'enum') await send('number', { text: value.text, family: 'int' });
  else if (value?.kind === 'scalar' && /^(?:bool|u?int|b?float)$/.test(value.family))
    await send('number', { text: value.text, family: value.family });
  else throw usageError(`${name} is not a number, a std::string or an array with rows of one length`);
}

/** The C++ that fills the variable where it is, or that declares a number or a std::vector. */
async function takeBack(
  name: string,
  target: Described | undefined,
  cell: CellRequest,
  notebook: Notebook,
): Promise<string> {
  const type = notebook.scope.state.variables.get(name)?.type ?? '';
  const array = target?.array;
  const isInPieces = /^std::(?:.*(?:list|deque)<|vector<(?:bool|std::vector))/.test(type);
  if (target && (isInPieces || (!array && target.value?.kind !== 'scalar'))) {
    throw usageError(`${name} cannot be filled from Python: it is not a number, or an array in one piece`);
  }
  // The file stays, since a replay reads it again.
  const path = join(notebook.folder, randomUUID());
  const layout = array && layoutOf(array);
  const { dtype, count, isScalar } = written.parse(
    await pythonOf(notebook).request('save', { name, path, layout }, cell),
  );
  const readInto = (address: string, bytes: string | number) =>
    `std::ifstream(${JSON.stringify(path)}, std::ios::binary).read((char*)${address}, ${bytes});`;

  if (array) {
    const canResize = /^(?:std|thrust)::[\w:]*vector</.test(type);
    if (!canResize && count !== product(array.shape)) {
      throw usageError(
        `${name} has ${formatCount(product(array.shape))} elements in C++ and ${formatCount(count)} in Python`,
      );
    }
    const bytes = count * array.stride;
    // A vector of arrays counts its rows.
    const inner = canResize && target.sizes.length === 0 ? product(array.shape.slice(1)) : 1;
    const resize = canResize ? `${name}.resize(${Math.ceil(count / inner)});` : '';
    const copy = bytes > 0 ? copyStatement(name, type, array, bytes) : '';
    return `{ ${resize} std::vector<char> icuda_bytes(${bytes}); ${readInto('icuda_bytes.data()', bytes)} ${copy} }`;
  }
  const element = cppTypes[dtype];
  if (!element)
    throw usageError(
      `${name} holds ${dtype}, for which C++ has no plain type`,
      'Declare it in C++ first, or convert it.',
    );
  if (isScalar)
    return `${target ? '' : element} ${name} = [] { ${element} value; ${readInto('&value', 'sizeof value')} return value; }();`;
  if (target) throw usageError(`${name} is one number in C++ and an array in Python`);
  const item = dtype === 'bool' ? 'uint8_t' : element;
  return `std::vector<${item}> ${name}(${count}); ${readInto(`${name}.data()`, `${count} * sizeof(${item})`)}`;
}

function copyStatement(name: string, type: string, array: ArrayView, bytes: number): string {
  const source = 'icuda_bytes.data()';
  if (array.memory.kind === 'symbol' && !type) return `cudaMemcpyToSymbol(${name}, ${source}, ${bytes});`;
  const address = `(void*)${type.startsWith('thrust::') ? `thrust::raw_pointer_cast(&${name}[0])` : `&${name}[0]`}`;
  const row = threeSizes(array.shape)[2] * array.stride;
  if (array.rowPitch === row) return `cudaMemcpy(${address}, ${source}, ${bytes}, cudaMemcpyDefault);`;
  return `cudaMemcpy2D(${address}, ${array.rowPitch}, ${source}, ${row}, ${row}, ${bytes / row}, cudaMemcpyDefault);`;
}
