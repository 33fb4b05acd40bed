import { split } from 'shlex';
import { usageError } from './failure.js';

/** Quoted text and escapes, which are passed over, or a comment or lone backslash at the line's end. */
const quotedOrIgnored = /'[^']*'|"(?:\\[^]|[^"\\])*"|\\[^]|(\\$|(?<!\S)(?:#|\/\/)(?:\s[^]*)?$)/g;

/** Splits a line into words as a shell would, but expands nothing. A `#` or `//` word starts a comment. */
export function splitWords(line: string): string[] {
  // shlex knows no comments, and keeps the backslash of \$ and \` within double quotes.
  const prepared = line.replace(quotedOrIgnored, (text, ignored?: string) => {
    return ignored ? '' : text.startsWith('"') ? text.replace(/(\\\\)|\\([$`])/g, '$1$2') : text;
  });
  try {
    return split(prepared);
  } catch {
    const [quote] = /['"]/.exec(line.replace(quotedOrIgnored, '')) ?? ['quote'];
    throw usageError(`A ${quote} is never closed in: ${line}`);
  }
}

/** The text without its quotes, or as typed if one is never closed. */
export function unquote(text: string): string {
  try {
    return splitWords(text).join(' ');
  } catch {
    return text;
  }
}
