// Cases are cells divided by `// %%` lines. These lines say what a cell must give, and are removed before it runs:
//   //> a line of stdout        //= its value           //~ occurs in some output
//   //- occurs in no HTML       //! NAME|NAME [CELL LINE], the error        //@ cpu, only the CPU device can tell
//   //_ occurs in no output     //? a remark for the reader
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/paths.js';
import { openNotebook } from './notebook.js';

const rule = /^\/\/([>=~!@?_-]) ?(.*)$/;
/** A cell that never ends is interrupted after this long. It must have compiled by then, on a busy machine too. */
const hangSeconds = 15;

export function readCase(path: string) {
  const chunks = readFileSync(path, 'utf8').split(/^\/\/ %%\n/m);
  return chunks
    .filter((chunk) => chunk.trim())
    .map((chunk) => {
      const lines = chunk.replace(/\n+$/, '').split('\n');
      const rules = lines.map((line) => rule.exec(line));
      const wanted = (mark: string) => rules.flatMap((match) => (match?.[1] === mark ? [match[2]] : []));
      return { code: lines.filter((_, i) => !rules[i]).join('\n'), wanted };
    });
}

const fold = (text: string) => text.replace(/(?<=\d),(?=\d{3})/g, '').toLowerCase();
const trimmed = (lines: string[]) => lines.map((line) => line.trimEnd());

/** Makes a test of each case in this folder of test/cases whose name matches. */
export function testCases(folder: string, pattern = /./) {
  const path = packagePath('test/cases', folder);
  test.for(readdirSync(path).filter((name) => pattern.test(name)))('%s', async (name, context) => {
    const cells = readCase(join(path, name));
    const needsCpu = cells.some(({ wanted }) => wanted('@').includes('cpu'));
    context.skip(needsCpu && process.env.ICUDA_DEVICE === 'gpu', 'only the CPU device can tell this');
    const notebook = openNotebook(context.onTestFinished);

    for (const { code, wanted } of cells) {
      const [names, cell, line] = wanted('!')[0]?.split(' ') ?? [];
      const signal = names?.includes('Interrupted') ? AbortSignal.timeout(hangSeconds * 1000) : undefined;
      const { error, stdout, value, text, html, events } = await notebook.attempt(code, { signal });
      const about = `${code}\n\n${text}`;
      if (names) expect(names.split('|'), about).toContain(error?.ename);
      else expect(error, about).toBeUndefined();
      if (cell) expect(error?.evalue, about).toMatch(new RegExp(`^cell ${cell}, line ${line}:`));
      if (wanted('>').length)
        expect(trimmed(stdout.replace(/\n$/, '').split('\n')), about).toEqual(trimmed(wanted('>')));
      if (wanted('=').length) expect([value], about).toEqual(wanted('='));

      const hasPicture = events.some((event) => 'data' in event && event.data['image/png']);
      const everything = fold(text + html + (hasPicture ? 'data:image/png' : ''));
      for (const piece of wanted('~')) expect(everything, code).toContain(fold(piece));
      for (const piece of wanted('_')) expect(fold(text), code).not.toContain(fold(piece));
      for (const piece of wanted('-')) expect(html, code).not.toContain(piece);
    }
  });
}
