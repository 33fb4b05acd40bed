// The items that a cell is parsed into: statements, variables and definitions.
import type { Edit, Span } from './cell.js';
import type { Macros } from './macros.js';
import type { NameKind } from './names.js';
import type { DirectiveState } from './preprocess.js';
import type { Token } from './tokens.js';

export interface Context extends DirectiveState {
  /** The enclosing namespaces, outermost first. */
  namespaces: readonly { name: string; isInline: boolean }[];
  /** Inside `extern "C" { … }`. */
  hasCLinkage: boolean;
  /** The path of the user's header that it is in, if it is in no cell. */
  header?: string;
}

/** A function body, into which generated declarations can be inserted. */
interface Body {
  /** Offsets just inside its braces. */
  start: number;
  end: number;
  mentions: ReadonlySet<string>;
}

/** A piece of the user's text, and what it needs from outside. */
export interface Code {
  span: Span;
  /** The edits that cut this item out of a declaration that holds several. */
  edits: readonly Edit[];
  context: Context;
  /** Its tokens, with macros expanded. */
  tokens: readonly Token[];
  macros: Macros;
  /** Names that its own directives test. */
  tested: ReadonlySet<string>;
  /** The unqualified names that it uses and does not declare itself. */
  mentions: ReadonlySet<string>;
  /** Names written after `namespace::`. */
  qualified: ReadonlySet<string>;
  /** The mentions that are always followed by `<<<`. */
  onlyLaunched: ReadonlySet<string>;
  /** The mentions that are always followed by `(`. */
  onlyCalled: ReadonlySet<string>;
  /** The mentions that are always followed by `*` or `&`, for which an incomplete type will do. */
  onlyPointedTo: ReadonlySet<string>;
  /** The mentions that are used otherwise than by calling or launching them. */
  addressed: ReadonlySet<string>;
  /** The mentions that stand outside any `sizeof`. */
  evaluated: ReadonlySet<string>;
  /** The names of the static variables in its device code. */
  deviceStatics: readonly string[];
  /** The offsets of the static variables that cannot be shared between units. */
  unshared: readonly number[];
  bodies: readonly Body[];
  /** Every name that occurs outside those bodies or after a leading `::`, whatever it means there. */
  outerNames: ReadonlySet<string>;
  hasLambda: boolean;
  /** The mentions inside its lambdas. */
  inLambdas: ReadonlySet<string>;
  /** The mentions that its lambdas capture by name or by copy. */
  captured: ReadonlySet<string>;
  /** Each `decltype(name)` of a mention. */
  decltypes: readonly { name: string; start: number; end: number }[];
}

export interface Statement extends Code {
  kind: 'statement';
  /** Whether its value is displayed: it is the cell's last expression, and has no semicolon. */
  isShown: boolean;
}

export interface VariableDeclaration extends Code {
  kind: 'variable';
  names: readonly string[];
  /** Where `static` may go. */
  specifiersAt: number;
  isStatic: boolean;
  /** Those of its names that are references. */
  references: ReadonlySet<string>;
  /** The variables that it may hold a reference to, directly or in a lambda's captures, and so cannot outlive. */
  borrows: ReadonlySet<string>;
  /** Its whole initialiser is a lambda, so running the declaration again has no side effect. */
  isBareLambda: boolean;
  /** Those of its names whose values its own initialiser reads. */
  readsItself: readonly string[];
  isConst: boolean;
  /** Present for a single array that would be legal with a variable length. */
  array?: ArrayParts;
}

export interface ArrayParts {
  /** From its name to the end of its bounds or initialiser. */
  declarator: Span;
  bounds: readonly Span[];
}

/** A static or namespace variable, which every unit that holds it must share. */
interface SharedVariable {
  /** Where an attribute may go. */
  offset: number;
  tokens: readonly Token[];
  inFunction: boolean;
}

export type DefinitionKind =
  | 'function'
  | 'prototype'
  /** A function or static variable of a class, defined outside it. */
  | 'member'
  | 'type'
  | 'forward'
  | 'alias'
  | 'constant'
  | 'device-variable'
  | 'namespace-variable'
  | 'using'
  | 'other';

export interface FunctionParts {
  isKernel: boolean;
  runsOnHost: boolean;
  runsOnDevice: boolean;
  parameterTypes: readonly string[];
  /** The edits that make it `inline`, with an external name. */
  inlineEdits: readonly Edit[];
  /** Present if it can be declared apart from its body: the offset at which its head ends. */
  headEnd?: number;
  headMentions: ReadonlySet<string>;
  /** The edits that remove its default arguments, which only one declaration may give. */
  defaults: readonly Edit[];
  parameters?: Span;
  /** Its name and parameter types, without qualifiers. */
  signature: string;
}

export interface TypeParts {
  /** Its forward declaration, such as `struct Body;`, where that is legal. */
  forward?: string;
  /** The tokens that decide where its fields lie. */
  layout: readonly string[];
  /** Public fields that can be bound to a reference. */
  fields: readonly string[];
  /** The same for each public struct inside it, by its name. */
  nested: ReadonlyMap<string, readonly string[]>;
  hasBases: boolean;
  hasDeviceVirtuals: boolean;
  /** The bases that are public, not virtual, and named by one word. */
  plainBases: readonly string[];
  /** Signatures of the methods, and names of the static variables, that it leaves to be defined outside. */
  undefinedMembers: ReadonlySet<string>;
}

export interface Definition extends Code {
  kind: DefinitionKind;
  /** A later definition with any of these keys replaces this one. */
  keys: readonly string[];
  names: ReadonlyMap<string, NameKind>;
  /** The classes or namespaces that qualify its name. */
  owners: readonly string[];
  /** Code reaches it without naming it: an operator, a specialisation, a using-directive. */
  isImplicit: boolean;
  /** The text of its template headers; empty if it is no template. */
  template: string;
  /** An explicit or partial specialisation, or an explicit instantiation. */
  isSpecialization?: boolean;
  /** Where an attribute may go. */
  attributesAt?: number;
  function?: FunctionParts;
  type?: TypeParts;
  shared: readonly SharedVariable[];
  /** The edits that give it the linkage under which units can share its variables. */
  sharingEdits: readonly Edit[];
}

export type Item = Statement | VariableDeclaration | Definition;

export function isDefinition(item: Item): item is Definition {
  return item.kind !== 'statement' && item.kind !== 'variable';
}

export function namespacePrefix({ namespaces }: Context): string {
  return namespaces.map(({ name }) => `${name}::`).join('');
}

export const hasCLinkage = ({ context, tokens }: Code) => context.hasCLinkage || tokens[1]?.text === '"C"';
