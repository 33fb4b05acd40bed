// Gives statics and function addresses one instance in the notebook. Each gets `icuda_shared_DIGEST` in its symbol, which
// the linker script exports and the loader then merges across libraries. The digest changes when it needs a new instance.
import { layoutDigest } from '../scope/layout.js';
import { newerOverload } from '../scope/overloads.js';
import { dependencies } from '../scope/reach.js';
import { codeDigest, type Entry, type Scope } from '../scope/scope.js';
import { digest, type Edit, spanText } from '../syntax/cell.js';
import { type Code, type Definition, hasCLinkage, namespacePrefix } from '../syntax/item.js';
import { macroText } from '../syntax/macros.js';

const insert = (offset: number, text: string): Edit => ({ start: offset, end: offset, text });
const abiTag = (tag: string) => `__attribute__((abi_tag("icuda_shared_${tag}"))) `;

/** Starts the deprecation message of an older overload, so that the compiler names each call that it takes. */
export const olderOverloadMark = 'icuda_older_';

export class Linkage {
  /** The overloads that were marked, in the order of the numbers in their marks. */
  readonly overloads: { older: Entry; newer: Entry }[] = [];
  private addressed: Set<string> | undefined;

  /** `codes` is all code of the unit, and is complete before any edit is asked for. */
  constructor(
    private readonly scope: Scope,
    private readonly codes: readonly Code[],
    private readonly options: { flags: readonly string[]; isProgram: boolean; declared: ReadonlySet<string> },
  ) {}

  /** The edits for the prototype that is cut from a function's definition. */
  head(entry: Entry): Edit[] {
    return this.declaration(entry, entry.definition.function?.headEnd ?? 0, '; }');
  }

  whole(entry: Entry, scope = this.scope): Edit[] {
    const { kind, template, span, shared, context, function: parts } = entry.definition;
    const statics = kind === 'namespace-variable' && template ? [] : shared;
    const tags = statics.map((one) => insert(one.offset, abiTag(this.staticTag(entry, one, scope))));
    const edits = [...this.declaration(entry, span.end, ' }'), ...(this.options.isProgram ? [] : tags)];
    // The name of a variable with C linkage is not mangled, and so cannot hold a tag.
    const needsMangling = edits.length > 0 && context.hasCLinkage && !parts && kind !== 'type';
    return needsMangling ? [insert(span.start, 'extern "C++" { '), ...edits, insert(span.end, ' }')] : edits;
  }

  private declaration(entry: Entry, end: number, closing: string): Edit[] {
    const { definition } = entry;
    const { attributesAt: at, sharingEdits, function: parts, template, span } = definition;
    if (at === undefined || this.options.isProgram) return [...sharingEdits];
    if (definition.kind === 'prototype') return this.prototypeEdits(definition);
    const tag = parts ? this.addressTag(entry) : this.variableTemplateTag(definition);
    const edits = [...(tag && parts ? parts.inlineEdits : sharingEdits), ...this.overloadMark(entry, at)];
    if (!tag) return edits;
    // nvcc drops the tag of a template.
    return template
      ? [insert(span.start, `inline namespace icuda_shared_${tag} { `), ...edits, insert(end, closing)]
      : [...edits, insert(at, abiTag(tag))];
  }

  private variableTemplateTag(definition: Definition): string | undefined {
    if (definition.kind !== 'namespace-variable' || !definition.template || definition.isSpecialization)
      return undefined;
    return digest(
      ...this.sameName(definition).map((one) => one.version + layoutDigest(this.scope, one.definition.tokens)),
    );
  }

  private staticTag(
    { definition, version }: Entry,
    { tokens, inFunction }: Definition['shared'][number],
    scope: Scope,
  ): string {
    if (!definition.type || inFunction) return digest(layoutDigest(scope, tokens), version);
    const initializers = scope.state.entries
      .map((entry) => entry.definition)
      .filter(
        ({ kind, owners, function: parts }) => kind === 'member' && !parts && definition.names.has(owners[0] ?? ''),
      )
      .filter(({ names }) => tokens.some(({ text }) => names.has(text)));
    return digest(layoutDigest(scope, tokens), ...initializers.map(codeDigest));
  }

  private sameName({ names, context }: Definition): Entry[] {
    return [...names.keys()]
      .flatMap((name) => this.scope.named(name))
      .filter(({ definition }) => namespacePrefix(definition.context) === namespacePrefix(context));
  }

  /** A tag has to be on the first declaration too. */
  private prototypeEdits(prototype: Definition): Edit[] {
    const defining = this.sameName(prototype).find(({ definition: { kind, function: parts } }) =>
      prototype.function
        ? kind === 'function' && parts?.signature === prototype.function.signature
        : kind === 'namespace-variable',
    );
    const [own] = defining?.definition.shared ?? [];
    const tag =
      defining && (prototype.function ? this.addressTag(defining) : own && this.staticTag(defining, own, this.scope));
    return tag && prototype.attributesAt !== undefined ? [insert(prototype.attributesAt, abiTag(tag))] : [];
  }

  /** For a host function whose address is taken: a digest of all that decides its code. */
  private addressTag(entry: Entry): string | undefined {
    const { scope, options } = this;
    const { kind, function: parts, names } = entry.definition;
    const [name = ''] = names.keys();
    this.addressed ??= new Set(this.codes.flatMap(({ addressed }) => [...addressed]));
    if (kind !== 'function' || !parts?.runsOnHost || !this.addressed.has(name) || !scope.named(name).includes(entry))
      return undefined;
    // These have a declaration that the tag cannot reach, or a name that is not mangled.
    const isFriend = ({ definition: one }: Entry) =>
      one.type && one.outerNames.has(name) && one.tokens.some(({ text }) => text === 'friend');
    const isSpecialized = this.sameName(entry.definition).some(
      ({ definition }) => definition.isSpecialization || (definition.kind === 'prototype' && definition.template),
    );
    if (hasCLinkage(entry.definition) || isSpecialized || scope.state.entries.some(isFriend)) return undefined;

    const generationOf = (value: string) =>
      options.declared.has(value) ? scope.state.generation : scope.state.variables.get(value)?.generation;
    const reached = dependencies(scope, [entry]).map(({ definition, version, values }) => {
      const tests = [...definition.tested].map((one) => definition.macros.get(one) ?? scope.externalMacros.get(one));
      const branches = tests.length
        ? [spanText(definition.span), ...[...definition.macros.values(), ...tests].map(macroText)]
        : [];
      return [version, ...branches, ...[...values].map(generationOf)].join();
    });
    const unparsed = scope.state.userHeaders.files.flatMap(({ isParsed, source }) => (isParsed ? [] : source.text));
    return digest(...options.flags.filter((flag) => !/^-[DIlL]/.test(flag)), ...unparsed, ...reached.sort());
  }

  private overloadMark(older: Entry, at: number): Edit[] {
    // The mark is a warning, which these flags would turn into an error.
    const newer = this.options.flags.some((flag) => /W?error/.test(flag))
      ? undefined
      : newerOverload(this.scope, older);
    if (!newer || !this.scope.state.entries.includes(older)) return [];
    let index = this.overloads.findIndex((pair) => pair.older === older);
    if (index < 0) index = this.overloads.push({ older, newer }) - 1;
    return [insert(at, `__attribute__((deprecated("${olderOverloadMark}${index}"))) `)];
  }
}
