// IPython lets a few magics be written without their sign.
import { isHashComment } from '../../language/cell-parts.js';

const bareMagic =
  /^\s*(cd|pip|pwd|ls|cat|mkdir|cp|mv|rm|rmdir|env|load_ext)(?:\s*$|\s+(?![\s=(<[,;]|[-+*/]=).*[^;\s]\s*$|\s+[\w~./-]\s*$)/;

/** Adds the `%` where a cell holds nothing but such lines, magics and comments, and none of the names is taken. */
export function withAutomagics(text: string, isTaken: (name: string) => boolean): string {
  const lines = text.split('\n');
  const isBare = (line: string) => {
    const name = bareMagic.exec(line)?.[1];
    return name !== undefined && !isTaken(name);
  };
  if (!lines.every((line) => isBare(line) || /^\s*(?:$|!|%(?!%))/.test(line) || isHashComment(line))) return text;
  return lines.map((line, i) => (isBare(line) && !lines[i - 1]?.endsWith('\\') ? `%${line.trim()}` : line)).join('\n');
}
