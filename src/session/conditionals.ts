// Has the compiler's preprocessor decide a cell's #ifs. It runs only if the parser asks about one.
import { branchProbe, probeFiles } from '../language/emit/probes.js';
import type { Conditionals, Scope } from '../language/scope/scope.js';
import { type CellSource, SourceError } from '../language/syntax/cell.js';
import type { Branches } from '../language/syntax/preprocess.js';
import type { Trace } from '../toolchain/trace.js';

export type Preprocess = (text: string) => Promise<Trace>;

class Undecided extends Error {}

/** Calls `read`, and again with the compiler's answers if it asks for any. `outcome` is then present. */
export async function withBranches<Result>(
  source: CellSource,
  scope: Scope,
  preprocess: Preprocess,
  read: (branches: Branches) => Result,
): Promise<{ result: Result; outcome?: string }> {
  try {
    return {
      result: read(() => {
        throw new Undecided();
      }),
    };
  } catch (error) {
    if (!(error instanceof Undecided)) throw error;
  }
  const { branches, outcome, error } = await decideBranches(source, scope.state, preprocess);
  // The parser has the better words for an #if without its #endif.
  const result = read(branches);
  if (error) throw error;
  return { result, outcome };
}

/** An error in a header is left to the build, which meets it too. */
export async function decideBranches(
  source: CellSource,
  outer: Pick<Conditionals, 'headers' | 'macros'>,
  preprocess: Preprocess,
  overridden?: readonly string[],
): Promise<{ branches: Branches; outcome: string; error?: SourceError }> {
  const { text, spans } = branchProbe(source, outer, overridden);
  const { files, errors } = await preprocess(text);
  const { host = [], device = [] } = files.find(({ path }) => path === probeFiles.branches)?.lines ?? {};
  const numbers = new Map(spans.map(({ start }, i) => [start, i + 1]));
  const own = errors.find((error) => error.source?.file === probeFiles.directives);
  const at = spans[(own?.source?.line ?? 0) - 1];
  return {
    branches: ({ start }) => ({
      host: host.includes(numbers.get(start) ?? 0),
      device: device.includes(numbers.get(start) ?? 0),
    }),
    outcome: `${host.join()} ${device.join()}`,
    error: own && at && new SourceError(own.text, at),
  };
}
