import { tidyType } from '../../render/type-name.js';
import { truncate } from '../../render/units.js';
import type { Scope } from '../../language/scope/scope.js';
import { lineOf, type Span, spanText } from '../../language/syntax/cell.js';
import { type Definition, namespacePrefix } from '../../language/syntax/item.js';
import { renderNote } from '../../render/note.js';
import { renderTable } from '../../render/table.js';
import { readValues } from './variable-values.js';
import type { Magic } from '../../session/magic.js';

const maxTextLength = 90;
const columns = (...titles: string[]) => titles.map((title) => ({ title, align: 'left' as const }));

const brief = (text: string) => truncate(text.replace(/\\\n/g, '').replace(/\s+/g, ' ').trim(), maxTextLength);

function kindOf({ kind, function: parts }: Definition): string {
  return parts?.isKernel ? 'kernel' : kind.replace('-', ' ');
}

function definitionsOf({ state }: Scope): { name: string; kind: string; text: string; span: Span }[] {
  const macros = [...state.macros.values()].map(({ name, span }) => ({
    name,
    kind: 'macro',
    text: spanText(span),
    span,
  }));
  const entries = state.entries
    .filter(({ definition }) => !definition.context.header)
    .map(({ definition }) => {
      const { span, names, owners, context } = definition;
      const prefix = namespacePrefix(context) + owners.map((owner) => `${owner}::`).join('');
      const text = spanText(span, definition.edits);
      return {
        name: [...names.keys()].map((name) => prefix + name).join(', '),
        kind: kindOf(definition),
        text: definition.function || definition.type ? text.replace(/\{.*/s, '') : text,
        span,
      };
    });
  return [...macros, ...entries.filter(({ name }) => name)];
}

export const who: Magic = {
  name: '%who',
  aliases: ['%whos'],
  summary: "Lists the notebook's variables and definitions.",
  async run({ notebook, cell }) {
    const values = notebook.scope.state.variables.size ? await readValues(notebook, [], cell) : undefined;
    const variables = [...notebook.scope.state.variables.values()].map(({ name, type }) => [
      name,
      /\{lambda|__nv_h?dl_/.test(type) ? 'lambda' : brief(tidyType(type)),
      values?.get(name) ?? '',
    ]);
    const definitions = definitionsOf(notebook.scope).map(({ name, kind, text, span }) => {
      const place = notebook.locate([{ file: span.cell.file, line: lineOf(span) }]);
      return [name, kind, brief(text), place ? `cell ${place.cell}, line ${place.line}` : ''];
    });
    const tables = [
      { columns: columns('variable', 'type', 'value'), rows: variables },
      { columns: columns('definition', 'kind', 'text', 'from'), rows: definitions },
    ].filter(({ rows }) => rows.length);
    for (const table of tables) cell.emit({ kind: 'display', data: renderTable(table) });
    if (!tables.length)
      cell.emit({ kind: 'display', data: renderNote('The notebook has no variables or definitions yet.') });
  },
};
