// Cures for the compile errors that a newer toolkit gives to old code. Each is applied only once its error is seen.
import { spanText, wholeOf } from '../../language/syntax/cell.js';
import { tokenize } from '../../language/syntax/tokens.js';

/** In the order of native/properties.cpp, which has no value for the last. */
export const removedFields = [
  ...['clockRate', 'memoryClockRate', 'deviceOverlap', 'kernelExecTimeoutEnabled', 'computeMode'],
  ...['maxTexture1DLinear', 'singleToDoublePrecisionPerfRatio', 'cooperativeMultiDeviceLaunch'],
];
const reservedWords = 56;

export const removedFieldsNote = (fields: readonly string[]) =>
  `cudaDeviceProp lost ${fields.join(', ')} in CUDA 13. That still works here; elsewhere, use cudaDeviceGetAttribute.`;

/** Reads removed fields from the struct's reserved words. A new type would not fit the variables of earlier cells. */
export function withRemovedFields(text: string, errors: readonly string[]): { text: string; fields: string[] } {
  const fields = removedFields.filter((name) => errors.includes(`class "cudaDeviceProp" has no member "${name}"`));
  if (!fields.length) return { text, fields };
  const edits = tokenize(text).flatMap((token, i, all) => {
    const isField = fields.includes(token.text) && /^(\.|->)$/.test(all[i - 1]?.text ?? '');
    // `info.clockRate = properties.clockRate` sets a field of the user's own struct.
    const isAssigned = all[i + 1]?.text === '=';
    return isField && !isAssigned
      ? { ...token, text: `reserved[${reservedWords - 1 - removedFields.indexOf(token.text)}]` }
      : [];
  });
  return { text: spanText(wholeOf({ file: '', text }), edits), fields };
}

/** Thrust's headers, each with the names that older versions made visible without it. */
const thrustHeaders: Readonly<Record<string, RegExp>> = {
  binary_search: /^(binary_search|(lower|upper)_bound|equal_range)$/,
  copy: /^copy(_n|_if)?$/,
  count: /^count(_if)?$/,
  execution_policy: /^(device|host|seq)$/,
  extrema: /^(min|max|minmax)(_element)?$/,
  fill: /^fill(_n)?$/,
  find: /^find(_if(_not)?)?$/,
  for_each: /^for_each(_n)?$/,
  functional: /^(plus|minus|multiplies|divides|negate|maximum|minimum|(less|greater)(_equal)?|equal_to|placeholders)$/,
  generate: /^generate(_n)?$/,
  logical: /^(all|any|none)_of$/,
  reduce: /^reduce(_by_key)?$/,
  remove: /^remove(_copy)?(_if)?$/,
  replace: /^replace(_copy)?(_if)?$/,
  scan: /^(in|ex)clusive_scan(_by_key)?$/,
  sort: /^(stable_)?sort(_by_key)?$|^is_sorted$/,
  tuple: /^(make_)?tuple$|^(get|tie)$/,
  pair: /^(make_)?pair$/,
  unique: /^unique(_by_key)?(_copy)?$/,
  device_ptr: /^(device_ptr|device_pointer_cast|raw_pointer_cast)$/,
};
const ownHeader =
  /^(adjacent_difference|advance|distance|equal|gather|scatter|host_vector|device_vector|device_malloc|device_free|inner_product|merge|mismatch|partition|reverse|sequence|swap|tabulate|transform|transform_reduce|uninitialized_fill)$/;

export function missingThrustHeaders(errors: readonly string[]): string[] {
  const headers = errors.flatMap((error) => {
    const name = /^namespace "thrust(?:::\w+)?" has no member "(\w+)"/.exec(error)?.[1] ?? '';
    const iterator = /^(?:make_)?((?:constant|counting|discard|permutation|reverse|transform|zip)_iterator)$/.exec(
      name,
    )?.[1];
    const listed = Object.keys(thrustHeaders).find((header) => thrustHeaders[header]?.test(name));
    return (iterator && `iterator/${iterator}`) ?? listed ?? (ownHeader.test(name) ? name : []);
  });
  return [...new Set(headers)].sort().map((header) => `thrust/${header}.h`);
}
