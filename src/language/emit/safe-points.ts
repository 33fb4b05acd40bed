// Gives a cell's outermost loops a place to stop at, between two of their steps.
import { afterGroup } from '../syntax/brackets.js';
import type { Edit } from '../syntax/cell.js';
import type { Statement } from '../syntax/item.js';

export function safePointEdits({ tokens, span }: Statement): Edit[] {
  const [first] = tokens;
  // A statement that starts before its first token has a pragma, and no thread may leave an OpenMP loop.
  if (!first || first.start !== span.start || !/^(for|while|do)$/.test(first.text)) return [];
  const beforeBody = first.text === 'do' ? first : tokens[afterGroup(tokens, 1) - 1];
  if (!beforeBody || beforeBody.fromMacro) return [];
  return [{ start: beforeBody.end, end: beforeBody.end, text: ' if (::icuda::cell::icuda_safe_point()) {} else ' }];
}
