import { afterAll, expect } from 'vitest';
import type { Bundle } from '../../../src/render/bundle.js';
import { openNotebook } from '../../support/notebook.js';

/** One notebook for a whole file of tests. */
export function sharedNotebook() {
  const notebook = openNotebook(afterAll);

  /** Runs many statements as one cell, since compiling is what takes the time. Gives the output of each. */
  async function outputsOf(setUp: string, statements: readonly string[]) {
    const marked = statements.map((statement, i) => `{ ${statement}; } icuda::html("end ${i}");`);
    const { events, error, text } = await notebook.attempt([setUp, ...marked].join('\n'));
    const displays = events.flatMap((event) => (event.kind === 'display' ? [event.data] : []));
    const ends = statements.map((_, i) => displays.findIndex((data) => data['text/plain'] === `end ${i}`));
    expect(ends, text).not.toContain(-1);
    const outputs = new Map<string, Bundle | undefined>(
      statements.map((statement, i) => [statement, displays.slice(i ? ends[i - 1] + 1 : 0, ends[i]).at(-1)]),
    );
    return { outputs, error };
  }
  return { ...notebook, outputsOf };
}
