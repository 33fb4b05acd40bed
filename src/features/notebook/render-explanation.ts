import type { Explanation } from '../../diagnose/process-state.js';
import type { Bundle } from '../../render/bundle.js';
import { escapeHtml } from '../../render/html.js';

/** Each sentence as a heading, with its details as paragraphs. */
export function renderExplanation(parts: readonly Explanation[]): Bundle {
  const paragraph = (html: string) => `<div style="margin:4px 0;max-width:60em">${html}</div>`;
  const html = ({ sentence, details }: Explanation) => [`<b>${escapeHtml(sentence)}</b>`, ...details.map(escapeHtml)];
  return {
    'text/plain': parts.map(({ sentence, details }) => [sentence, ...details].join('\n')).join('\n\n'),
    'text/html': parts.flatMap(html).map(paragraph).join(''),
  };
}
