import { Failure, usageError } from '../../base/failure.js';
import { renderNote } from '../../render/note.js';
import { splitWords } from '../../session/magic-arguments.js';
import type { Magic, MagicCall } from '../../session/magic.js';

const quoted = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

export const flags: Magic = {
  name: '%flags',
  operands: '[--add | --clear] [FLAG...]',
  summary: "Sets nvcc's compiler and linker flags for the cells that follow, or shows them.",
  details: ['%flags -O3 --use_fast_math replaces the flags, --add keeps the present ones, and --clear removes all.'],
  async run(call) {
    const { notebook, cell } = call;
    const words = splitWords(call.line);
    const mode = words[0] === '--add' || words[0] === '--clear' ? words.shift() : undefined;
    if (mode === '--clear' && words.length) throw usageError('%flags --clear takes nothing more.');
    if (mode || words.length) await change(mode === '--add' ? [...notebook.flags, ...words] : words, call);
    const text = notebook.flags.length ? `Flags: ${notebook.flags.map(quoted).join(' ')}` : 'No flags are set.';
    cell.emit({ kind: 'display', data: renderNote(text) });
  },
};

/** Flags that nvcc refuses would break every later cell, so they are tried first. */
async function change(wanted: readonly string[], { notebook, cell }: MagicCall): Promise<void> {
  await notebook.device();
  const before = notebook.flags;
  notebook.flags = wanted;
  try {
    if (wanted.length) await notebook.compile('', cell, { alone: true });
  } catch (error) {
    notebook.flags = before;
    if (!(error instanceof Failure) || error.name !== 'CompileError') throw error;
    throw usageError(`nvcc refuses these flags: ${error.message}`, 'The flags stay as they were.');
  }
}
