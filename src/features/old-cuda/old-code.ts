// Lets code that was written for an earlier CUDA build with this one.
import { packagePath } from '../../base/paths.js';
import { withIncludedFiles } from '../../toolchain/included-files.js';
import { missingThrustHeaders, removedFields, removedFieldsNote, withRemovedFields } from './cures.js';

const headers = packagePath('src/features/old-cuda/include');

const renamed = /\bcudaThread(Synchronize|Exit|[GS]etLimit|[GS]etCacheConfig)\b/g;
const changedSignature = /\bcudaMem(?:PrefetchAsync|Advise)\b/;
const removedField = new RegExp(`(?:\\.|->)\\s*(${removedFields.join('|')})\\b`, 'g');
const suffixedMath =
  /\bstd\s*::\s*(?:a?(?:cos|sin|tan)|atan2|(?:cos|sin|tan)h|ceil|floor|exp|fabs|fmod|frexp|ldexp|log|log10|modf|pow|sqrt)[fl]\b/;

/** The replacement headers in include/, each with the note that is shown when it is used. */
const replacementHeaders: Readonly<Record<string, string | undefined>> = {
  'cutil.h': 'cutil.h left CUDA in 5.0. icuda supplies its common macros; new code should check each call itself.',
  'cutil_inline.h':
    'cutil_inline.h left CUDA in 5.0. icuda supplies its common macros; new code should check each call itself.',
  'helper_cuda.h': 'helper_cuda.h belongs to the CUDA samples. icuda supplies its error checks and findCudaDevice.',
  'helper_functions.h': 'helper_functions.h belongs to the CUDA samples. icuda supplies its timers.',
  'helper_timer.h': 'helper_timer.h belongs to the CUDA samples. icuda supplies its timers.',
  'nvToolsExt.h': undefined,
};

export interface OldCode {
  /** Flags for nvcc, to follow the user's own. Empty for code that needs no help. */
  flags: string[];
  notes: string[];
  /** The source with cures for the errors that it gave. */
  text?: string;
  /** The headers that it includes and icuda supplies. */
  supplied: string[];
}

/** Works out the flags that old code needs. `folders` are where its own headers are looked for. */
export function adaptOldCode(source: string, folders: readonly string[], errors: readonly string[] = []): OldCode {
  const { code, notFound } = withIncludedFiles(source, folders);
  const firstGroups = (pattern: RegExp) => [...new Set([...code.matchAll(pattern)].map(([, name = '']) => name))];
  const isUsersMacro = (name: string) => new RegExp(`#\\s*define\\s+cudaThread${name}\\b`).test(code);
  const functions = firstGroups(renamed).filter((name) => !isUsersMacro(name));
  // The fields make the struct a new type, which would not fit a variable that an earlier cell made.
  const fields = /\bmain\s*\(/.test(code) && /\bcudaDeviceProp\b/.test(code) ? firstGroups(removedField) : [];
  const wanted = [...notFound].filter((name) => Object.hasOwn(replacementHeaders, name));

  const notes = [
    ...functions.map((name) => {
      const modern = `cudaDevice${name === 'Exit' ? 'Reset' : name}`;
      return `cudaThread${name} was removed in CUDA 13. It still works here; elsewhere, write ${modern}.`;
    }),
    ...wanted.flatMap((name) => replacementHeaders[name] ?? []),
  ];
  const cured = withRemovedFields(source, errors);
  if (fields.length + cured.fields.length > 0) notes.push(removedFieldsNote([...fields, ...cured.fields]));
  const thrust = missingThrustHeaders(errors);
  if (thrust.length > 0)
    notes.push(
      `icuda added ${thrust.map((name) => `#include <${name}>`).join(', ')}, which this version of Thrust needs.`,
    );
  const include = (name: string) => ['-include', `icuda/${name}`];
  const forced = [
    ...(functions.length > 0 || changedSignature.test(code) ? include('old-functions.h') : []),
    ...(fields.length > 0 ? include('old-properties.h') : []),
    ...(suffixedMath.test(code) ? include('old-math.h') : []),
  ];
  const flags = forced.length + wanted.length > 0 ? ['-isystem', headers, ...forced] : [];
  const text = thrust.map((name) => `#include <${name}>\n`).join('') + cured.text;
  return { flags, notes, supplied: wanted, ...(text !== source && { text }) };
}
