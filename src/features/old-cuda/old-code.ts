// Lets code that was written for an earlier CUDA build with this one.
import { dirname, resolve } from 'node:path';
import { readIfThere } from '../../base/files.js';
import { packagePath } from '../../base/paths.js';
import { includesIn } from '../../language/syntax/includes.js';
import { withoutComments } from '../../language/syntax/lexer.js';

const headers = packagePath('src/features/old-cuda/include');

const renamed = /\bcudaThread(Synchronize|Exit|[GS]etLimit|[GS]etCacheConfig)\b/g;
const resigned = /\bcudaMem(?:PrefetchAsync|Advise)\b/;
const removedFields =
  /(?:\.|->)\s*(clockRate|memoryClockRate|deviceOverlap|kernelExecTimeoutEnabled|computeMode|maxTexture1DLinear|singleToDoublePrecisionPerfRatio|cooperativeMultiDeviceLaunch)\b/g;

/** The headers in include/, and what is said when one is used. */
const standIns: Readonly<Record<string, string | undefined>> = {
  'cutil.h': 'cutil.h left CUDA in 5.0. icuda supplies its common macros; new code should check each call itself.',
  'cutil_inline.h':
    'cutil_inline.h left CUDA in 5.0. icuda supplies its common macros; new code should check each call itself.',
  'helper_cuda.h': 'helper_cuda.h belongs to the CUDA samples. icuda supplies its error checks and findCudaDevice.',
  'helper_functions.h': 'helper_functions.h belongs to the CUDA samples. icuda supplies its timers.',
  'helper_timer.h': 'helper_timer.h belongs to the CUDA samples. icuda supplies its timers.',
  'nvToolsExt.h': undefined,
};

export interface OldCode {
  /** For nvcc, after the user's own. Empty for code that needs no help. */
  flags: string[];
  notes: string[];
  /** The headers that it includes and icuda supplies. */
  supplied: string[];
}

/** The code with the user's own headers, less comments and strings; and the headers that are not the user's. */
function gather(source: string, folders: readonly string[]): { code: string; foreign: Set<string> } {
  const seen = new Set<string>();
  const foreign = new Set<string>();
  const read = (text: string, here: readonly string[]): string => {
    const included = includesIn(text).map(({ name }) => {
      for (const path of [...here, ...folders].map((folder) => resolve(folder, name))) {
        if (seen.has(path)) return '';
        const header = readIfThere(path);
        if (header === undefined) continue;
        seen.add(path);
        return read(header, [dirname(path)]);
      }
      foreign.add(name);
      return '';
    });
    return [withoutComments(text, 'literal'), ...included].join('\n');
  };
  return { code: read(source, []), foreign };
}

/** `folders` are where the code's own headers are looked for. */
export function adaptOldCode(source: string, folders: readonly string[]): OldCode {
  const { code, foreign } = gather(source, folders);
  const firstGroups = (pattern: RegExp) => [...new Set([...code.matchAll(pattern)].map(([, name = '']) => name))];
  const isUsersMacro = (name: string) => new RegExp(`#\\s*define\\s+cudaThread${name}\\b`).test(code);
  const functions = firstGroups(renamed).filter((name) => !isUsersMacro(name));
  // The fields make the struct a new type, which would not fit a variable that an earlier cell made.
  const fields = /\bmain\s*\(/.test(code) && /\bcudaDeviceProp\b/.test(code) ? firstGroups(removedFields) : [];
  const wanted = [...foreign].filter((name) => Object.hasOwn(standIns, name));

  const notes = [
    ...functions.map((name) => {
      const modern = `cudaDevice${name === 'Exit' ? 'Reset' : name}`;
      return `cudaThread${name} was removed in CUDA 13. It still works here; elsewhere, write ${modern}.`;
    }),
    ...wanted.flatMap((name) => standIns[name] ?? []),
  ];
  if (fields.length > 0) {
    notes.push(
      `cudaDeviceProp lost ${fields.join(', ')} in CUDA 13. That still works here; elsewhere, use cudaDeviceGetAttribute.`,
    );
  }
  const include = (name: string) => ['-include', `icuda/${name}`];
  const forced = [
    ...(functions.length > 0 || resigned.test(code) ? include('old-functions.h') : []),
    ...(fields.length > 0 ? include('old-properties.h') : []),
  ];
  return { flags: forced.length + wanted.length > 0 ? ['-isystem', headers, ...forced] : [], notes, supplied: wanted };
}
