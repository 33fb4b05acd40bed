import { dirname, resolve } from 'node:path';
import { readIfThere } from '../base/files.js';
import { includesIn } from '../language/syntax/includes.js';
import { withoutComments } from '../language/syntax/lexer.js';

/** Returns the code with the user's headers, less comments and strings, and the headers that were not found. */
export function withIncludedFiles(source: string, folders: readonly string[]): { code: string; notFound: Set<string> } {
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
