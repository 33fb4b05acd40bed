import { constants } from 'node:fs';
import { access, mkdir, stat } from 'node:fs/promises';
import { basename, dirname, extname, join, relative, resolve, sep } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { usageError } from '../base/failure.js';
import { formatNotebook, type Notebook } from './notebook.js';

const isPage = (file: string) => /\.html?$/i.test(file);

/**
 * Where each file's result goes. For one file, `out` names an .ipynb or an .html. For several it is a folder, in which
 * they keep their paths below the folder that they share: every student's file may have the same name.
 */
export async function planOutputs(files: readonly string[], out: string): Promise<Map<string, string>> {
  if (isPage(out) || /\.ipynb$/i.test(out)) {
    if (files.length > 1) throw usageError('With several notebooks, --out takes a folder.');
    return new Map(files.map((file) => [file, out]));
  }
  const isFolder = out.endsWith('/') || (await stat(out).catch(() => undefined))?.isDirectory();
  if (!isFolder && (files.length === 1 || extname(out) === '.cu')) {
    throw usageError(`--out takes an .ipynb file, an .html file, or a folder (such as ${out}/).`);
  }
  let shared = dirname(resolve(files[0] ?? ''));
  while (files.some((file) => relative(shared, file).startsWith(`..${sep}`))) shared = dirname(shared);
  const targets = new Map(files.map((file) => [file, join(out, relative(shared, file).replace(/\.cu$/i, '.ipynb'))]));
  const twice = [...targets.values()].find((target, i, all) => all.indexOf(target) !== i);
  if (twice) throw usageError(`Two of the files would both be saved as ${twice}.`);
  return targets;
}

/** Called before the run, so that its results are not lost to a mistyped path. */
export async function checkWritable(file: string): Promise<void> {
  if ((await stat(file).catch(() => undefined))?.isDirectory()) throw usageError(`${file} is a folder.`);
  await explainWriteError(file, async () => {
    await mkdir(dirname(file), { recursive: true });
    await access(dirname(file), constants.W_OK);
  });
}

export async function saveNotebook(notebook: Notebook, file: string): Promise<void> {
  if (!isPage(file)) return saveText(formatNotebook(notebook), file);
  const { formatPage } = await import('./page.js');
  await saveText(await formatPage(notebook, basename(file, extname(file))), file);
}

export function saveText(text: string, file: string): Promise<void> {
  return explainWriteError(file, () => writeFileAtomic(file, text));
}

function explainWriteError(file: string, write: () => Promise<void>): Promise<void> {
  return write().catch((error: Error) => {
    throw usageError(`${file} cannot be written.`, error.message);
  });
}
