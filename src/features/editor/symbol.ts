import type { Token } from '../../language/syntax/tokens.js';

/** Something that has a name, from the notebook, a header or the language itself. */
export interface CodeSymbol {
  name: string;
  /** As JupyterLab's completer labels it. */
  kind: 'function' | 'variable' | 'constant' | 'type' | 'macro' | 'member' | 'keyword' | 'namespace';
  /** One for each overload. */
  declarations: string[];
  /** Plain text. The first paragraph can stand alone. */
  describe?: () => string;
  /** The type of a variable or member, the result of a function, or what an alias stands for. */
  type?: string;
  /** For `auto`: the expression that ends before the token `end`, or an element of it. */
  deducedFrom?: { tokens: readonly Token[]; end: number; isRangeFor: boolean };
  /** Of a struct, an enum or a namespace. */
  members?: CodeSymbol[];
}
