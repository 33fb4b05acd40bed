import { errorNames, explainError } from '../../diagnose/explain.js';
import { usageError } from '../../base/failure.js';
import { renderExplanation } from './render-explanation.js';
import { loadCatalog } from './error-catalog.js';
import type { Magic } from '../../session/magic.js';
import { nearest } from '../../base/nearest.js';

export const explain: Magic = {
  name: '%explain',
  operands: 'ERROR',
  summary: 'Says what an error means and what usually causes it.',
  details: ['ERROR is a name, a number or a message. A number is also given the meaning that it had before CUDA 10.1.'],
  async run({ parse, cell, notebook }) {
    const query = parse().operands.join(' ');
    if (!query) throw usageError('%explain needs an error, as in `%explain 700` or `%explain cudaErrorInvalidValue`.');
    const catalog = await loadCatalog((await notebook.device()).toolkit);
    const found = explainError(query, catalog);
    if (found.length) return cell.emit({ kind: 'display', data: renderExplanation(found) });
    const guess = nearest(query, errorNames(catalog));
    throw usageError(`No error goes by "${query}".`, ...(guess ? [`Did you mean ${guess}?`] : []));
  },
};
