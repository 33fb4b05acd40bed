import { logIgnored } from '../../base/log.js';
import type { Feature } from '../../session/feature.js';
import type { Notebook } from '../../session/notebook.js';
import { readValues } from '../notebook/variable-values.js';
import { Editor } from './editor.js';

async function createEditor(notebook: Notebook): Promise<Editor> {
  const toolkit = await notebook.toolkit().catch(logIgnored('finding the toolkit for completion'));
  return new Editor({
    scope: () => notebook.scope,
    magics: notebook.magics,
    includeDirs: toolkit?.includeDirs ?? [],
    valueOf: async (name) => (await readValues(notebook, [name])).get(name),
  });
}

export const editor: Feature = {
  editor: (notebook) => ({
    complete: async (...args) => (await notebook.own(createEditor)).complete(...args),
    inspect: async (...args) => (await notebook.own(createEditor)).inspect(...args),
  }),
  // IPython's `name?`, which is neither C++ nor Python.
  async interceptCell(text, cell, notebook, next) {
    const [, before, name = '', after] = /^(\?*)(%*[\w:.]+)(\?*)$/.exec(text.trim()) ?? [];
    const help = (before || after) && (await (await notebook.own(createEditor)).inspect(name, name.length, 1));
    return help ? cell.emit({ kind: 'display', data: help }) : next(text);
  },
};
