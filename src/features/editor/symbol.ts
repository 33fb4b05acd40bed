import type { Token } from '../../language/syntax/tokens.js';

/** A named thing that completion offers, from the notebook, a header or the language itself. */
export interface CodeSymbol {
  name: string;
  /** As JupyterLab's completer labels it. */
  kind: 'function' | 'variable' | 'constant' | 'type' | 'macro' | 'member' | 'keyword' | 'namespace';
  /** Its declaration as text, one for each overload. */
  declarations: string[];
  /** Returns its documentation as plain text. The first paragraph is a summary. */
  describe?: () => string;
  /** The type of a variable or member, the result of a function, or what an alias stands for. */
  type?: string;
  /** For `auto`: the expression that ends before the token `end`, or an element of it. */
  deducedFrom?: { tokens: readonly Token[]; end: number; isRangeFor: boolean };
  /** The members of a struct, an enum or a namespace. */
  members?: CodeSymbol[];
}

export function namespaceSymbol(name: string, members: CodeSymbol[]): CodeSymbol {
  return { name, kind: 'namespace', declarations: [`namespace ${name}`], members };
}
