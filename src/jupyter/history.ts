import { z } from 'zod';

export const historyRequest = z.object({
  output: z.boolean().nullish(),
  hist_access_type: z.enum(['tail', 'range', 'search']),
  session: z.int().nullish(),
  start: z.int().nullish(),
  stop: z.int().nullish(),
  n: z.int().nullish(),
  pattern: z.string().nullish(),
  unique: z.boolean().nullish(),
});

export interface HistoryEntry {
  count: number;
  code: string;
  /** The cell's value, as text. */
  result: string | null;
}

/** History lasts as long as the process, so there is only one session. Clients also call the current one 0. */
const session = 1;

export function searchHistory(entries: readonly HistoryEntry[], request: z.infer<typeof historyRequest>): unknown[] {
  return select(entries, request).map(({ count, code, result }) => [
    session,
    count,
    request.output ? [code, result] : code,
  ]);
}

function select(entries: readonly HistoryEntry[], request: z.infer<typeof historyRequest>): readonly HistoryEntry[] {
  const newest = (found: readonly HistoryEntry[]) => found.slice(Math.max(0, found.length - (request.n ?? Infinity)));
  switch (request.hist_access_type) {
    case 'tail':
      return newest(entries);
    case 'range':
      if (request.session && request.session !== session) return [];
      return entries.filter(({ count }) => count >= (request.start ?? 0) && count < (request.stop || Infinity));
    case 'search': {
      const found = entries.filter(({ code }) => matchesGlob(code, request.pattern ?? '*'));
      const latest = new Map(found.map((entry) => [entry.code, entry]));
      return newest(request.unique ? found.filter((entry) => latest.get(entry.code) === entry) : found);
    }
  }
}

/** Matches a glob of `*` and `?`. A regular expression could take exponential time on a pattern with many stars. */
function matchesGlob(text: string, pattern: string): boolean {
  let retry: { at: number; next: number } | undefined;
  let next = 0;
  for (let at = 0; at < text.length;) {
    if (pattern[next] === '*') retry = { at, next: ++next };
    else if (pattern[next] === '?' || pattern[next] === text[at]) [at, next] = [at + 1, next + 1];
    else if (retry) [at, next] = [++retry.at, retry.next];
    else return false;
  }
  return /^\**$/.test(pattern.slice(next));
}
