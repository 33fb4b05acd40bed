// Turns the documentation comments of CUDA's headers into plain text.

const formulaWords: Record<string, string> = {
  '\\infty': '∞',
  '\\pm': '±',
  '\\pi': 'π',
  '\\times': '×',
  '\\cdot': '·',
  '\\sqrt': '√',
  '\\left': '',
  '\\right': '',
};

const rewrites: [RegExp, string][] = [
  [/^\/\*\*<?|\*\/$/g, ''],
  [/^[ \t]*\* ?/gm, ''],
  [/\\internal[^]*?\\endinternal/g, ''],
  // These commands expand to text that is defined only in NVIDIA's Doxyfile.
  [/^\s*\\(ingroup|addtogroup|note_\w+|notefnerr|graph_thread_safety)\b.*\n?/gm, ''],
  [/\\ref\s+\S+?(?:\([^)]*\))?\s+"([^"]*)"/g, '$1'],
  [/\\(?:brief|details|code|endcode|verbatim|endverbatim)\b */g, '\n\n'],
  [/\s*\\param(?:\[[a-z, ]*\])?\s+(\w+)[\s-]*/g, '\n- $1: '],
  [/\n- \w+: /, '\n$&'],
  [/\\returns?\b\s*(?:Returns?\b\s*)?/g, '\n\nReturns '],
  [/\\(?:sa|see)\b\s*/g, '\n\nSee also '],
  [/\\note\b\s*/g, '\n\nNote: '],
  [/\\deprecated\b\s*/g, '\n\nDeprecated: '],
  [/\\(?:p|e|a|b|c|em|ref)\s+/g, ''],
  [/√\{(\w+)\}/g, '√$1'],
  [/<\/?(?:b|i|em|tt|ul|li)>/g, ''],
  [/(?<![\w>])::(?=\w)/g, ''],
];

export function plainText(comment: string): string {
  const formulas = comment.replace(/\\cuda_math_formula([^]*?)\\end_cuda_math_formula/g, (_, formula: string) =>
    formula.trim().replace(/\\[a-z]+/g, (word) => formulaWords[word] ?? word.slice(1)),
  );
  return rewrites
    .reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), formulas)
    .split(/\n\s*\n/)
    .map((paragraph) =>
      paragraph
        .trim()
        .replace(/\s*\n\s*(?![-\s])/g, ' ')
        .replace(/\s*\n\s*/g, '\n')
        .replace(/ {2,}/g, ' '),
    )
    .filter(Boolean)
    .join('\n\n');
}
