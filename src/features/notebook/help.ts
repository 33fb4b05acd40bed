import { renderNote } from '../../render/note.js';
import { renderTable } from '../../render/table.js';
import { flagUsage, usageOf } from '../../session/magic-arguments.js';
import { type MagicInfo, requireMagic } from '../../session/magic-info.js';
import type { Magic } from '../../session/magic.js';

function describe(magic: MagicInfo) {
  const flags = (magic.flags ?? []).map((flag) => `  ${flagUsage(flag)}: ${flag.help}`);
  const aliases = magic.aliases?.length ? [`Also written ${magic.aliases.join(', ')}.`] : [];
  return renderNote(usageOf(magic), 'accent', [magic.summary, ...flags, ...(magic.details ?? []), ...aliases]);
}

export const help: Magic = {
  name: '%help',
  aliases: ['%lsmagic'],
  operands: '[MAGIC]',
  summary: 'Lists the magics, or explains one.',
  run({ parse, notebook: { magics }, cell }) {
    const [wanted] = parse().operands;
    if (wanted) {
      const matches = magics.filter(({ name }) => name.replace(/^%+/, '') === wanted);
      const chosen = matches.length ? matches : [requireMagic(wanted.replace(/^(?!%)/, '%'), magics)];
      return chosen.forEach((magic) => cell.emit({ kind: 'display', data: describe(magic) }));
    }
    const columns = ['magic', 'what it does'].map((title) => ({ title, align: 'left' as const }));
    const rows = magics.map(({ name, aliases = [], summary }) => [[name, ...aliases].join(', '), summary]);
    const footer = ['%help NAME gives the flags of one. A line that starts with ! runs in the shell.'];
    cell.emit({ kind: 'display', data: renderTable({ columns, rows, footer }) });
  },
};
