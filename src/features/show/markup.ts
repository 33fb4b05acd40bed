// icuda::html: the one output in which the user's text is markup.
import { usageError } from '../../base/failure.js';
import type { Bundle } from '../../render/bundle.js';
import { titled } from '../../render/figure.js';
import { misuse, type Arguments } from './arguments.js';
import { textOf } from '../../runtime/protocol/value.js';

export function html({ subjects: [subject], sizes, title }: Arguments): Bundle {
  const markup = subject && textOf(subject);
  if (markup === undefined || sizes.length > 0) throw misuse('html', 'takes one string');
  if (subject?.kind === 'text' && subject.cut) throw usageError('icuda::html takes at most 16 MiB');
  const words = markup
    .replace(/<(script|style)\b.*?(?:<\/\1>|$)/gis, '')
    .replace(/<(?:br|\/p|\/div|\/tr|\/li|\/h\d)\b[^<>]*>/gi, '\n')
    .replace(/<\/t[dh]>/gi, ' ')
    .replace(/<[^<>]*>/g, '');
  return titled({ 'text/plain': words.trim() || '<HTML>', 'text/html': markup }, title);
}
