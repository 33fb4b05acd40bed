// Lets code that was written for an earlier CUDA build with this one.
import { dirname, resolve } from 'node:path';
import { readIfThere } from '../../base/files.js';
import { packagePath } from '../../base/paths.js';
import { includesIn } from '../../language/syntax/includes.js';
import { withoutComments } from '../../language/syntax/lexer.js';

const headers = packagePath('src/features/old-cuda/include');

const renamed = /\bcudaThread(Synchronize|Exit|[GS]etLimit|[GS]etCacheConfig)\b/g;
const changedSignature = /\bcudaMem(?:PrefetchAsync|Advise)\b/;
const removedFields =
  /(?:\.|->)\s*(clockRate|memoryClockRate|deviceOverlap|kernelExecTimeoutEnabled|computeMode|maxTexture1DLinear|singleToDoublePrecisionPerfRatio|cooperativeMultiDeviceLaunch)\b/g;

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
  /** The headers that it includes and icuda supplies. */
  supplied: string[];
}

/** Returns the code with the user's headers, less comments and strings, and the headers that were not found. */
function gather(source: string, folders: readonly string[]): { code: string; notFound: Set<string> } {
  const seen = new Set<string>();
  const notFound = new Set<string>();
  const read = (text: string, here: readonly string[]): string => {
    const included = includesIn(text).map(({ name }) => {
      for (const path of [...here, ...folders].map((folder) => resolve(folder, name))) {
        if (seen.has(path)) return '';
        const header = readIfThere(path);
        if (header === undefined) continue;
        seen.add(path);
        return read(header, [dirname(path)]);
      }
      notFound.add(name);
      return '';
    });
    return [withoutComments(text, 'literal'), ...included].join('\n');
  };
  return { code: read(source, []), notFound };
}

/** Works out the flags that old code needs. `folders` are where its own headers are looked for. */
export function adaptOldCode(source: string, folders: readonly string[]): OldCode {
  const { code, notFound } = gather(source, folders);
  const firstGroups = (pattern: RegExp) => [...new Set([...code.matchAll(pattern)].map(([, name = '']) => name))];
  const isUsersMacro = (name: string) => new RegExp(`#\\s*define\\s+cudaThread${name}\\b`).test(code);
  const functions = firstGroups(renamed).filter((name) => !isUsersMacro(name));
  // The fields make the struct a new type, which would not fit a variable that an earlier cell made.
  const fields = /\bmain\s*\(/.test(code) && /\bcudaDeviceProp\b/.test(code) ? firstGroups(removedFields) : [];
  const wanted = [...notFound].filter((name) => Object.hasOwn(replacementHeaders, name));

  const notes = [
    ...functions.map((name) => {
      const modern = `cudaDevice${name === 'Exit' ? 'Reset' : name}`;
      return `cudaThread${name} was removed in CUDA 13. It still works here; elsewhere, write ${modern}.`;
    }),
    ...wanted.flatMap((name) => replacementHeaders[name] ?? []),
  ];
  if (fields.length > 0) {
    notes.push(
      `cudaDeviceProp lost ${fields.join(', ')} in CUDA 13. That still works here; elsewhere, use cudaDeviceGetAttribute.`,
    );
  }
  const include = (name: string) => ['-include', `icuda/${name}`];
  const forced = [
    ...(functions.length > 0 || changedSignature.test(code) ? include('old-functions.h') : []),
    ...(fields.length > 0 ? include('old-properties.h') : []),
  ];
  return { flags: forced.length + wanted.length > 0 ? ['-isystem', headers, ...forced] : [], notes, supplied: wanted };
}
