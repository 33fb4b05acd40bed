import type { Failure } from '../base/failure.js';
import type { Bundle } from './bundle.js';
import { renderNote } from './note.js';

/** A failure that is shown without failing its cell. */
export function renderFailure({ name, headline, details }: Failure): Bundle {
  return renderNote(`${name}: ${headline}`, 'bad', details);
}
