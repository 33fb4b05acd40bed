// Colab starts notebooks in /content, and they name it.
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Notebook } from '../../session/notebook.js';
import { quote } from 'shlex';

/** Not the end of a longer path or of a URL, though it may follow a flag such as `-I`. */
const contentPath = /(?<=^|[\s"'=:,(<>]|\s-[ILo])\/content(?![\w.-])/g;

export function replaceContent(text: string, folder: string): string {
  return text.replace(contentPath, () => folder);
}

/** The folder that the kernel started in, under a name that needs no quotes, since it is put into commands. */
function contentFolder(notebook: Notebook): { path: string } {
  const { home } = notebook;
  if (existsSync('/content')) return { path: '/content' };
  if (quote(home) === home) return { path: home };
  const path = join(notebook.folder, 'content');
  symlinkSync(home, path);
  return { path };
}

export function contentOf(notebook: Notebook): string {
  return notebook.own(contentFolder).path;
}

/** Where there is no /content, that path means the notebook's folder. */
export function localPaths(text: string, notebook: Notebook): string {
  return text.includes('/content') ? replaceContent(text, contentOf(notebook)) : text;
}
