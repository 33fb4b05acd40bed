// Tells a Python cell from a C++ one: by the first thing in it that only one of them allows, or else by its names.
import { isHashComment } from '../../language/cell-parts.js';

export interface Defined {
  cpp(name: string): boolean;
  python(name: string): boolean;
}

const words = (text: string) => new Set(text.split(' '));
const keywords = words(
  'and as assert async await break class continue def del elif else except finally for from global if import in is ' +
    'lambda nonlocal not or pass raise return try while with yield',
);
/** Those that are no function in C++ too. */
const builtIns = words(
  'True False None print len range input type str list dict tuple sum sorted enumerate zip repr help dir bin hex ord ' +
    'chr isinstance open display get_ipython',
);
const sharedBuiltIns = words('abs min max pow round int float bool map set filter any all next iter exit reversed');
const cudaName = /^(?:cu(?:da)?[A-Z]|(?:icuda|std|f?printf|puts|sizeof|true|false|nullptr|errno|opt(?:ind|err|arg))$)/;

const pythonLine = new RegExp(
  [
    /import\s+[\w.]+\s*(?:$|[,#]|as\s|;\s*\S)/,
    /from\s+[\w.]+\s+import\b/,
    /(?:async\s+)?def\s+\w+\s*\(/,
    /class\s+\w+\s*(?:\(|:\s*(?:#|pass\b))/,
    /for\s+(?:\w+|\([\w, ]+\))(?:\s*,\s*(?:\w+|\([\w, ]+\)))*\s+in\b/,
    /(?:if|elif|while|with|try|except)\b(?:(?!\/\/ )[^;{?])*(?<!:):\s*(?:#.*)?$/,
    /(?:del|raise|assert)\s+\w(?!.*;\s*$)/,
    /@\w/,
    /[\w.]+\s*=\s*(?:!\w+\s[^;]*$|%\w)/,
  ]
    .map(({ source }) => `^${source}`)
    .join('|'),
);

/** In C++ the colon may be followed by the bases, on a line of their own. */
const pythonClass =
  /^class\s+\w+\s*:[ \t]*(?:$|\n(?!\s*(?:(?:public|private|protected|virtual)\s+\w|[\w:<>, ]+\s*\{)))/;

const token =
  /(?<long>[a-zA-Z]{0,2}(?:"""[^]*?"""|'''[^]*?'''))|(?<text>[a-zA-Z]{0,2}(?:"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'))|(?<comment>#.*)|(?<number>\.?\d[\w.']*)|(?<name>[\p{ID_Start}_]\p{ID_Continue}*)|\n|<<<|::|\/[/*]|&&|\|\||->|\S/gu;

interface Reading {
  verdict?: 'python' | 'cpp';
  /** Names that are not members or keyword arguments. */
  names: string[];
  hasSemicolon: boolean;
  hasPythonString?: boolean;
}

function read(code: string): Reading {
  const reading: Reading = { names: [], hasSemicolon: false };
  const decided = (verdict: 'python' | 'cpp') => ({ ...reading, verdict });
  let before = '\n';
  let wasName = false;
  let depth = 0;
  const pattern = new RegExp(token);
  for (let match = pattern.exec(code); match; match = pattern.exec(code)) {
    const [text] = match;
    const { long, text: literal, comment, name } = match.groups ?? {};
    const after = code.slice(pattern.lastIndex, pattern.lastIndex + 200);
    if (before === '\n' && depth === 0 && text !== '\n') {
      const line = /.*(?:(?<=\\)\n.*)*/.exec(code.slice(match.index))?.[0] ?? '';
      if (comment && !isHashComment(line)) {
        // `#define the sizes` may be a comment, so only a later line can decide.
        if (/^#\s*(?:include\s*[<"]|pragma\s)/.test(line)) return decided('cpp');
        pattern.lastIndex = match.index + line.length;
        continue;
      }
      if (pythonLine.test(line) || pythonClass.test(code.slice(match.index, match.index + 400)))
        return decided('python');
      if (text === '//' || text === '{') return decided('cpp');
      if (text === '!' || text === '%') {
        pattern.lastIndex = match.index + line.length;
        continue;
      }
    }
    if (comment) continue;
    if (long || (literal && /^(?:[fFb]|rf|fr)["']|^'[^\\].{4,}'$|^''$/s.test(literal))) return decided('python');
    // C++ has literals of up to four characters, as in 'RIFF'.
    reading.hasPythonString ||= /^'[^\\].+'$/.test(literal ?? '');
    if (/^(?:<<<|\/\*|&&|\|\||->|\?)$/.test(text) || (text === '::' && depth === 0)) return decided('cpp');
    if ((text === '//' && before === ';') || (text === '{' && before === ')')) return decided('cpp');
    const isName = name !== undefined && !keywords.has(name);
    if (isName && wasName) return decided('cpp');
    if (isName && before !== '.' && !(depth > 0 && /^\s*=[^=]/.test(after))) reading.names.push(name);
    if ('([{'.includes(text)) depth++;
    if (')]}'.includes(text)) depth = Math.max(0, depth - 1);
    reading.hasSemicolon ||= text === ';';
    wasName = isName;
    before = text;
  }
  return reading;
}

export function isPython(code: string, defined: Defined): boolean {
  const { verdict, names, hasSemicolon, hasPythonString } = read(code);
  if (verdict) return verdict === 'python';
  const inCpp = (name: string) => defined.cpp(name) || cudaName.test(name);
  const onlyPython = names.some(
    (name) => !inCpp(name) && (defined.python(name) || (builtIns.has(name) && !hasSemicolon)),
  );
  const onlyCpp = names.some((name) => inCpp(name) && !defined.python(name));
  // Python would fail at a function that it does not know, such as one of the C library's.
  const callsForeign = [...code.matchAll(/(?<![\w.])(\w+)\s*\(/g)].some(
    ([, name = '']) =>
      names.includes(name) && !defined.python(name) && !builtIns.has(name) && !sharedBuiltIns.has(name),
  );
  if (hasSemicolon && /;\s*$/.test(code) && callsForeign && !hasPythonString) return false;
  if (onlyPython || hasPythonString) return !(onlyCpp && hasSemicolon);
  if (hasSemicolon || onlyCpp) return /^\s*print\s*\(/.test(code) && !onlyCpp;
  // C++ cannot assign to a name that it does not know.
  return [...code.matchAll(/^(\w+)(?:\s*,\s*\w+)*\s*(?::[^=\n]+)?=[^=]/gm)].some(([, name = '']) => !inCpp(name));
}
