// Enough of the shell's syntax to tell which commands a script runs. Running it is left to bash.
import { unquote } from '../../base/shell-words.js';

export interface Word {
  /** Without its quotes. Variables and patterns stay as typed. */
  text: string;
  start: number;
  end: number;
}

/** Commands joined by `|`, each as its words without redirections. */
export interface Pipeline {
  commands: Word[][];
  start: number;
  end: number;
}

const quoted = String.raw`'[^']*'|"(?:\\[^]|[^"\\])*"|\\[^]`;
const substitution = String.raw`\$\((?:[^()]|\([^()]*\))*\)|\`[^\`]*\``;
const token = new RegExp(
  [
    String.raw`(?<blank>(?:[ \t]|\\\n)+|#[^\n]*)`,
    String.raw`(?<redirect>\d*(?:<<<|<<-?|&>>?|>>|[<>]&|[<>]))`,
    String.raw`(?<separator>&&|\|\||[;&\n()])`,
    String.raw`(?<pipe>\|&?)`,
    String.raw`(?<word>(?:${quoted}|${substitution}|[^ \t\n;&|()<>])+)`,
  ].join('|'),
  'y',
);

/** These stand before a command without being part of it. */
const keywords = new Set(['if', 'then', 'else', 'elif', 'while', 'until', 'do', '{', '!', 'time']);

/** In the order written. The text of here-documents is passed over. */
export function pipelines(script: string): Pipeline[] {
  const found: Pipeline[] = [];
  const terminators: string[] = [];
  let current: Pipeline | undefined;
  let redirect: string | undefined;
  for (let start = 0; start < script.length;) {
    token.lastIndex = start;
    const groups = token.exec(script)?.groups ?? {};
    let end = Math.max(token.lastIndex, start + 1);
    const command = current?.commands.at(-1);
    if (groups.separator && !(groups.separator === '\n' && command?.length === 0)) {
      current = redirect = undefined;
      if (groups.separator === '\n') for (const word of terminators.splice(0)) end = pastLine(script, end, word);
    } else if (groups.pipe) {
      current?.commands.push([]);
    } else if (groups.redirect) {
      redirect = groups.redirect;
    } else if (groups.word && (current || !keywords.has(groups.word))) {
      const text = unquote(groups.word);
      if (!current) found.push((current = { commands: [[]], start, end }));
      if (!redirect) current.commands.at(-1)?.push({ text, start, end });
      else if (/^\d*<<-?$/.test(redirect)) terminators.push(text);
      current.end = end;
      redirect = undefined;
    }
    start = end;
  }
  return found;
}

function pastLine(script: string, start: number, wanted: string): number {
  let end = start;
  for (const line of script.slice(start).split('\n')) {
    end += line.length + 1;
    if (line.trim() === wanted) break;
  }
  return end;
}
