import { usageError } from '../../base/failure.js';
import { listed } from '../../diagnose/wording.js';
import { renderNote } from '../../render/note.js';
import { counted } from '../../render/units.js';
import type { Magic } from '../../session/magic.js';

export const undo: Magic = {
  name: '%undo',
  operands: '[N]',
  summary: 'Takes back the last cell that changed the notebook, or the last N, with their definitions.',
  details: [
    'It reaches back 100 cells, and not past %reset. Settings, Python and files on disk stay as they are.',
    'Past the snapshots that are kept, it runs earlier cells again, and says so.',
  ],
  async run({ notebook, cell, parse }) {
    const { operands } = parse();
    const [given = '1'] = operands;
    if (operands.length > 1 || !/^0*[1-9]\d*$/.test(given))
      throw usageError(`%undo takes a number of cells, 1 or more, and not ${operands.join(' ')}.`);
    const [cells, { undoable }] = [Number(given), notebook];
    if (!undoable.length) throw usageError('There is no cell to take back.');
    if (cells > undoable.length)
      throw usageError(`Only ${counted(undoable.length, 'cell')} can be taken back.`, 'Nothing was changed.');
    await notebook.commands.undo(cells, cell);
    const which = listed(undoable.slice(-cells).map(String));
    cell.emit({ kind: 'display', data: renderNote(`Took back ${cells > 1 ? 'cells' : 'cell'} ${which}.`) });
  },
};
