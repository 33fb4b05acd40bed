// Generates `icuda::Fields` for the notebook's structs, so that they can be shown: C++ has no reflection.
import type { Scope } from '../scope/scope.js';
import { namespacePrefix, type Definition } from '../syntax/item.js';
import type { Writer } from './writer.js';

interface Field {
  name: string;
  /** The base classes that lead to it. Casting to each in turn gets past members that hide the name. */
  through: readonly string[];
}

const simpleParameter = /^(class|typename|int|unsigned|unsigned int|long|bool|(?:std :: )?size_t) \w+(?: = [^<>]*)?$/;

const asFields = (names: readonly string[], through: readonly string[] = []) =>
  names.map((name) => ({ name, through }));

export function writeFields(writer: Writer, definition: Definition, scope: Scope): void {
  const { type, names, template, context, owners } = definition;
  const [name] = names.keys();
  if (!type || !name || owners.length || context.guard || /^(std|icuda)::/.test(namespacePrefix(context))) return;
  const qualified = `::${namespacePrefix(context)}${name}`;
  // A template's base may be one of its parameters.
  const fields = withInherited(template ? { ...definition, type: { ...type, plainBases: [] } } : definition, scope);
  if (!template) {
    writeSpecialization(writer, '', qualified, fields);
    for (const [inner, its] of type.nested) writeSpecialization(writer, '', `${qualified}::${inner}`, asFields(its));
    return;
  }

  // A specialisation of the template may have other fields.
  const kinds = template
    .slice(1, -1)
    .split(' , ')
    .map((parameter) => simpleParameter.exec(parameter)?.[1]);
  if (kinds.includes(undefined) || onlyType(scope, name)?.type !== type) return;
  const parameters = kinds.map((kind, i) => `${kind} icuda_P${i}`).join(', ');
  writeSpecialization(writer, parameters, `${qualified}<${kinds.map((_, i) => `icuda_P${i}`).join(', ')}>`, fields);
}

function onlyType(scope: Scope, name: string): Definition | undefined {
  const [first, ...others] = scope.named(name).filter(({ definition }) => definition.type);
  return others.length === 0 ? first?.definition : undefined;
}

function withInherited({ type }: Definition, scope: Scope, through: readonly string[] = []): Field[] {
  const inherited = (type?.plainBases ?? []).flatMap((name) => {
    const base = onlyType(scope, name);
    if (!base || base.template || base.owners.length) return [];
    const qualified = `::${namespacePrefix(base.context)}${name}`;
    return through.includes(qualified) ? [] : withInherited(base, scope, [...through, qualified]);
  });
  return [...inherited, ...asFields(type?.fields ?? [], through)];
}

function writeSpecialization(writer: Writer, parameters: string, type: string, fields: readonly Field[]): void {
  if (fields.length === 0) return;
  writer.emit(
    `template <${parameters}> struct icuda::Fields<${type}> {`,
    'template <class icuda_T, class icuda_F> static void each(icuda_T& icuda_v, icuda_F&& icuda_f) {',
    ...fields.map(({ name, through }) => {
      const owner = through.reduce((value, base) => `static_cast<const ${base}&>(${value})`, 'icuda_v');
      return `icuda_f("${name}", ${owner}.${name});`;
    }),
    '} };',
  );
}
