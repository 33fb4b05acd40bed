import { usageError } from '../../base/failure.js';
import { canForget } from '../../language/scope/withdraw.js';
import { renderNote } from '../../render/note.js';
import type { Magic } from '../../session/magic.js';

export const undef: Magic = {
  name: '%undef',
  operands: 'NAME...',
  summary: 'Removes definitions, variables, macros, namespaces or included headers from the notebook.',
  details: ['A function goes with all of its overloads, and a class with its members and its variables.'],
  async run({ notebook, cell, parse }) {
    const { scope, commands } = notebook;
    const names = parse()
      .operands.flatMap((word) => word.split(','))
      .filter(Boolean);
    if (!names.length) throw usageError('%undef needs a name.', '%who lists them, and %reset removes all.');
    const unknown = names.find((name) => !canForget(scope, name));
    if (unknown) {
      const header = scope.named(unknown).find(({ definition }) => definition.context.header)?.definition
        .context.header;
      const sentence = header
        ? `${unknown} is defined in ${header}: edit that, or %undef its #include by name.`
        : `The notebook has no ${unknown}.`;
      throw usageError(sentence, 'Nothing was removed.');
    }
    await commands.run(await commands.compile('', cell, { forgets: names }), cell, { quiet: true });
    cell.emit({ kind: 'display', data: renderNote(`Removed ${names.join(', ')}.`) });
  },
};

export const reset: Magic = {
  name: '%reset',
  summary: 'Removes every definition and variable, and frees their memory. Flags, settings and files stay.',
  flags: [{ name: 'force', short: 'f', help: 'accepted as in IPython; icuda never asks' }],
  async run({ notebook, cell, parse }) {
    const [extra] = parse().operands;
    if (extra) throw usageError(`%reset takes no names. To remove ${extra} alone, run %undef ${extra}.`);
    await notebook.commands.reset();
    cell.emit({ kind: 'display', data: renderNote('The notebook has no variables or definitions now.') });
  },
};
