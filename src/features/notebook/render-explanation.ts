import { h } from 'hastscript';
import type { Explanation } from '../../diagnose/process-state.js';
import type { Bundle } from '../../render/bundle.js';
import { bundleOf } from '../../render/html.js';

/** Each sentence as a heading, with its details as paragraphs. */
export function renderExplanation(parts: readonly Explanation[]): Bundle {
  const text = parts.map(({ sentence, details }) => [sentence, ...details].join('\n')).join('\n\n');
  const paragraphs = parts.flatMap(({ sentence, details }) => [h('b', sentence), ...details]);
  return bundleOf([text], ...paragraphs.map((content) => h('div', { style: 'margin:4px 0;max-width:60em' }, content)));
}
