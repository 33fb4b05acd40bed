// Warns of the code that cells cannot make behave as it would in one file.
import type { SourceWarning } from '../syntax/cell.js';
import { type Definition, hasCLinkage, isDefinition, type Item } from '../syntax/item.js';
import type { ParsedCell } from '../syntax/parse.js';
import { textAt, type Token } from '../syntax/tokens.js';
import type { Entry, Scope } from './scope.js';

export function limitWarnings(scope: Scope, { items }: ParsedCell): SourceWarning[] {
  return items.flatMap((item) => [
    ...unsharedStatics(item),
    ...(isDefinition(item) ? lateConstructors(item, scope) : []),
    ...comparedAddresses(scope, item, items),
  ]);
}

function unsharedStatics({ kind, unshared, span }: Item): SourceWarning[] {
  return (kind === 'statement' ? [] : unshared).map((start) => ({
    at: { cell: span.cell, start },
    sentence: 'this static variable starts afresh in each cell that uses it.',
    advice: 'Declare it outside the lambda or macro, as a variable of the notebook.',
  }));
}

/** A template's variables are constructed after all else in a unit, and so after the statements of the cell. */
export function lateConstructors({ template, shared, span }: Definition, scope: Scope): SourceWarning[] {
  const isConstructed = ({ text }: Token, i: number, tokens: readonly Token[]) =>
    textAt(tokens, i + 1) === '('
      ? scope.kindOf(text) === 'function' || text === 'rand'
      : textAt(tokens, i - 2) === 'std' && !/_t$|^(array|atomic|numeric_limits)$/.test(text);
  const hasConstructor = ({ text }: Token, i: number, tokens: readonly Token[]) =>
    textAt(tokens, i + 1) !== '*' &&
    scope
      .named(text)
      .some(
        ({ definition: one }) =>
          one.type &&
          one.tokens.some((own, at) => own.text === 'std' || (own.text === text && textAt(one.tokens, at + 1) === '(')),
      );
  return shared
    .filter(
      ({ inFunction, tokens }) =>
        template && !inFunction && (tokens.some(isConstructed) || tokens.some(hasConstructor)),
    )
    .map(({ offset }) => ({
      at: { cell: span.cell, start: offset },
      sentence: 'each instance of this variable is constructed only at the end of the first cell that uses it.',
      advice: 'Make it a static inside a function template, which is constructed at its first use.',
    }));
}

/** Each cell has its own copy of the kernels, methods, C functions and constants that it uses. */
function comparedAddresses(scope: Scope, { tokens, addressed, span }: Item, items: readonly Item[]): SourceWarning[] {
  const isComparison = (index: number) => /^[=!]=$/.test(textAt(tokens, index));
  const isOlder = (name: string) => !items.some((item) => isDefinition(item) && item.names.has(name));
  const isFollowed = ({ tokens: own }: Definition, name: string, by: string) =>
    own.some(({ text }, at) => text === name && textAt(own, at + 1) === by);
  return tokens.flatMap(({ text: name, start }, i) => {
    const owner = textAt(tokens, i - 1) === '::' ? textAt(tokens, i - 2) : '';
    const before = i - (owner ? 3 : 1);
    const hasAmpersand = textAt(tokens, before) === '&' && !/^[\w)\]]/.test(textAt(tokens, before - 1));
    const endsOperand = !/^[(<[.]|^->/.test(textAt(tokens, i + 1));
    if (!addressed.has(name) || !endsOperand || !(isComparison(i + 1) || isComparison(before - Number(hasAmpersand))))
      return [];

    const isMethod = scope.named(owner).some(({ definition }) => definition.type && isFollowed(definition, name, '('));
    const hasCopies = ({ definition }: Entry) =>
      definition.function
        ? definition.kind === 'function' && (definition.function.isKernel || hasCLinkage(definition))
        : definition.kind === 'constant' && (hasAmpersand || isFollowed(definition, name, '['));
    if (isMethod ? !isOlder(owner) : !isOlder(name) || !scope.named(name).some(hasCopies)) return [];
    const sentence = `the address of ${name} differs from cell to cell, so a pointer from an earlier cell is not equal to it.`;
    return { at: { cell: span.cell, start }, sentence, advice: 'Take the address and compare it in one cell.' };
  });
}
