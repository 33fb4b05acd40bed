import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { usageError } from '../../../src/base/failure.js';
import { formatJunit } from '../../../src/headless/junit.js';
import { formatNotebook, parseScript, readNotebook, textOf, type Cell } from '../../../src/headless/notebook.js';
import { formatPage } from '../../../src/headless/page.js';
import { planOutputs, saveNotebook } from '../../../src/headless/save.js';
import { start } from '../../support/command.js';
import { scratchFolder } from '../../support/scratch.js';
import { testTool } from '../../support/tools.js';

const folder = scratchFolder();

function read(name: string, content: string | Buffer) {
  writeFileSync(join(folder, name), content);
  return readNotebook(join(folder, name));
}

describe('a .cu file', () => {
  const text =
    '#include <a>\n// %%\n\nint x;\n// %%timeit\n//%% [markdown]\n// # Title\n// %% empty\n\n// %%  \nx\n// %%';

  it.each([
    ['as it is', text],
    ['with a BOM and CRLF', `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['with CR alone', text.replaceAll('\n', '\r')],
  ])('is divided into cells %s', async (_, content) => {
    expect((await read('a.CU', content)).cells.map((cell) => [cell.cell_type, cell.source])).toEqual([
      ['code', '#include <a>'],
      ['code', '\nint x;\n// %%timeit'],
      ['markdown', '# Title'],
      ['code', 'x'],
    ]);
  });
});

describe('an .ipynb file', () => {
  const picture = { 'a b.png': { 'image/png': 'AAAA' } };
  const saved = (nbformat_minor: number) => ({
    nbformat: 4,
    nbformat_minor,
    metadata: { colab: { name: 'é' }, kernelspec: { name: 'python3', display_name: 'Python 3' } },
    cells: [
      { cell_type: 'markdown', metadata: {}, source: ['# A\n', 'b'], attachments: picture },
      {
        cell_type: 'code',
        id: 'twin',
        metadata: { tags: ['t'], id: 'c' },
        source: 'x',
        execution_count: 7,
        outputs: [{ output_type: 'old' }],
      },
      { cell_type: 'raw', id: 'twin', metadata: {}, source: '' },
    ],
  });

  it('keeps all but its old outputs', async () => {
    const notebook = await read('a.ipynb', `\ufeff${JSON.stringify(saved(5), null, 1).replaceAll('\n', '\r\n')}`);
    expect(JSON.parse(formatNotebook(notebook))).toMatchObject({
      metadata: saved(5).metadata,
      cells: [
        saved(5).cells[0],
        { id: 'twin', metadata: { tags: ['t'], id: 'c' }, execution_count: null, outputs: [] },
        { cell_type: 'raw' },
      ],
    });
    expect(notebook.cells.map((cell) => textOf(cell.source))).toEqual(['# A\nb', 'x', '']);
  });

  it('may hold the NaN and Infinity that Python writes', async () => {
    const source = 'puts("NaN \\" Infinity \\\\"); NaN';
    const cell = `{"cell_type": "code", "source": ${JSON.stringify(source)}, "metadata": {"y": [NaN, -Infinity, 1]}}`;
    const { cells } = await read('a.ipynb', `{"nbformat": 4, "cells": [${cell}]}`);
    expect(cells).toMatchObject([{ source, metadata: { y: [null, null, 1] } }]);
  });

  it("is saved as nbformat's own validator wants it, from 4.1 to 4.5, with no file left beside it", async () => {
    const out = join(folder, 'out');
    mkdirSync(out);
    const names = [1, 2, 3, 4, 5].map((minor) => `${minor}.ipynb`);
    for (const name of names)
      await saveNotebook(await read(name, JSON.stringify(saved(parseInt(name)))), join(out, name));
    const validate = 'import json, sys, nbformat\nfor name in sys.argv[1:]: nbformat.validate(json.load(open(name)))';
    const { done } = start(testTool('python'), ['-W', 'error::FutureWarning', '-c', validate, ...names], { cwd: out });
    expect(await done).toEqual({ status: 0, stdout: '', stderr: '' });
    expect(readdirSync(out)).toEqual(names);
    expect(readFileSync(join(out, '1.ipynb'), 'utf8')).toMatch(/^{\n "cells": \[/);
  });
});

it.each([
  ['a.ipynb', '\n', 'is empty'],
  ['a.txt', '', 'neither an .ipynb nor a .cu'],
  ['a.ipynb', '{"cells": [', 'JSON'],
  ['a.ipynb', '{"nbformat": 3, "worksheets": []}', 'reads nbformat 4'],
  ['a.ipynb', '{"nbformat": 4, "cells": [{"cell_type": "code", "source": 1}]}', 'cells[0].source'],
  ['a.ipynb', '{"nbformat": 4,\n"cells": [],\n}', 'on line 3'],
  ['a.ipynb', '{"nbformat": 4, "cells": [{"cell_type": "Code", "source": ""}]}', 'cells[0].cell_type'],
  ['a.cu', Buffer.from('\ufeffint x;', 'utf16le'), 'UTF-16'],
])('refuses %s holding %j, and names the cause', async (name, content, cause) => {
  const failure = await read(name, content).catch((error) => error);
  expect(failure.name).toBe('UsageError');
  expect([failure.message, ...failure.details].join()).toContain(cause);
});

describe('--out', () => {
  it('keeps apart files of the same name', async () => {
    expect([...(await planOutputs(['in/a/hw.ipynb', 'in/ab/hw.cu'], 'marked')).values()]).toEqual([
      'marked/a/hw.ipynb',
      'marked/ab/hw.ipynb',
    ]);
  });

  it.each([
    [['a.cu', 'b.cu'], 'x.ipynb', 'takes a folder'],
    [['a.cu'], 'x.pdf', 'takes an .ipynb file'],
    [['a.cu', 'a.ipynb'], 'x', 'both be saved as x/a.ipynb'],
  ])('refuses to save %j as %s', async (files, out, cause) => {
    await expect(planOutputs(files, out)).rejects.toThrow(cause);
  });
});

describe('reports', () => {
  const hostile = '<b>"&\x00\x1b[31mred\x1b[0m';
  const error = { ename: hostile, evalue: hostile, traceback: [hostile] };
  const cell: Cell = {
    cell_type: 'code',
    metadata: {},
    source: `int x; // ${hostile}`,
    outputs: [
      { output_type: 'stream', name: 'stdout', text: `10%\r${hostile}` },
      { output_type: 'error', ...error },
      { output_type: 'display_data', metadata: {}, data: { 'text/plain': hostile, 'image/png': 'AAAA' } },
      { output_type: 'display_data', metadata: {}, data: { 'text/plain': 'plain', 'text/html': '<table></table>' } },
    ],
  };

  it('in HTML show the richest form of each output, and text as text', async () => {
    const note = {
      cell_type: 'markdown',
      metadata: {},
      source: '# T\n![](attachment:a%20b.png)',
      attachments: { 'a b.png': { 'image/png': 'BBBB' } },
    };
    const page = await formatPage({ ...parseScript(''), cells: [note, cell] }, hostile);
    for (const part of ['<h1>T</h1>', 'base64,BBBB', 'base64,AAAA', '<table></table>', '>red</span>', 'hljs-type']) {
      expect(page).toContain(part);
    }
    expect(page).toContain('<section class="markdown"><h1>T</h1>');
    expect(page).not.toMatch(/<b>|10%|plain/);
  });

  it('in JUnit XML parse, whatever was printed', async () => {
    const cells = (['passed', 'failed', 'skipped'] as const).map((status, i) => {
      return { number: i + 1, cell, status, seconds: 0.5, ...(status === 'failed' && { error }) };
    });
    const input = formatJunit([
      { file: hostile, cells },
      { file: 'b', cells: [], problem: usageError('unread') },
    ]);
    const parse = `import sys, xml.etree.ElementTree as E
root = E.parse(sys.stdin.buffer).getroot()
print(*root.attrib.values(), ascii(root.find('.//failure').text), root.find('.//error').get('message'))`;
    expect((await start(testTool('python'), ['-c', parse], { input }).done).stdout).toBe(
      `4 1 1 1 1.500 '<b>"&\\ufffdred' unread\n`,
    );
  });
});
