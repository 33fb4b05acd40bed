import { join } from 'shlex';
import { Failure, usageError } from '../../base/failure.js';
import { renderNote } from '../../render/note.js';
import { splitWords } from '../../base/shell-words.js';
import type { Magic, MagicCall } from '../../session/magic.js';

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
    if (mode || words.length) await change(mode === '--add' ? [...notebook.settings.flags, ...words] : words, call);
    const { flags } = notebook.settings;
    const text = flags.length ? `Flags: ${join([...flags])}` : 'No flags are set.';
    cell.emit({ kind: 'display', data: renderNote(text) });
  },
};

/** Flags that nvcc refuses would break every later cell, so they are tried first. */
async function change(wanted: readonly string[], { notebook, cell }: MagicCall): Promise<void> {
  await notebook.device();
  const before = notebook.settings.flags;
  notebook.commands.configure({ flags: wanted });
  try {
    if (wanted.length) await notebook.commands.compile('', cell, { alone: true });
  } catch (error) {
    notebook.commands.configure({ flags: before });
    if (!(error instanceof Failure) || error.name !== 'CompileError') throw error;
    throw usageError(`nvcc refuses these flags: ${error.message}`, 'The flags stay as they were.');
  }
}
