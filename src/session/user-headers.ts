// Reads the user's own headers before each cell, since they may have been edited, moved or removed.
import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { readIfThere } from '../base/files.js';
import { headerProbe, probeFiles } from '../language/emit/probes.js';
import { lateConstructors } from '../language/scope/limits.js';
import { withUserHeaders } from '../language/scope/revise.js';
import { noUserHeaders, type PlacedHeader, type Scope } from '../language/scope/scope.js';
import { digest, type SourceWarning } from '../language/syntax/cell.js';
import { externalMacros } from '../language/syntax/macros.js';
import type { Header } from '../language/syntax/preprocess.js';
import { readUserHeaders, type UserHeader } from '../language/syntax/user-header.js';
import { optionValues, userFolders } from '../toolchain/flags.js';
import type { Preprocess } from './conditionals.js';
import type { Settings } from './notebook.js';

type Place = Pick<Settings, 'cwd' | 'flags'>;

const fileName = ({ name }: Header) => name.slice(1, -1);

function isInUserFolder(header: Header, { cwd, flags }: Place): boolean {
  const folders = userFolders(flags).slice(header.name.startsWith('"') ? 0 : 1);
  return /^[<"]/.test(header.name) && folders.some((folder) => existsSync(resolve(cwd, folder, fileName(header))));
}

/** Forgets each header whose file is gone. One that is only out of reach, as after %cd, is included by its path. */
export function withoutLostHeaders(scope: Scope, place: Place): { scope: Scope; notes: string[] } {
  const notes: string[] = [];
  const headers = scope.state.headers.flatMap((header) => {
    const path = scope.state.userHeaders.paths.get(header.name);
    if (!path || !/^[<"]/.test(header.name) || isInUserFolder(header, place)) return header;
    if (existsSync(path)) return { ...header, name: `"${path}"` };
    notes.push(`${fileName(header)} no longer exists, so the notebook has forgotten its #include.`);
    return [];
  });
  return { scope: scope.with({ headers }), notes };
}

const flagDefines = (flags: readonly string[]) =>
  optionValues(flags, '-D', '--define-macro')
    .filter((value) => /^[A-Za-z_]/.test(value))
    .map((value) => `#define ${value.includes('=') ? value.replace('=', ' ') : `${value} 1`}`);

/** The scope with what `headers` and the -D flags define now. */
export async function withCurrentHeaders(
  scope: Scope,
  headers: readonly PlacedHeader[],
  place: Place,
  preprocess: Preprocess,
): Promise<{ scope: Scope; warnings: SourceWarning[] }> {
  const isOwn = (header: Header) => /^\w/.test(header.name) || isInUserFolder(header, place);
  const trace = headers.some(isOwn) ? await preprocess(headerProbe(headers)) : undefined;
  const files = (trace?.files ?? [])
    .filter(({ path }) => path.startsWith('/'))
    .map((file) => ({ ...file, text: (readIfThere(file.path) ?? '').replace(/^\ufeff|\r(?=\n)/g, '') }));
  const entered = trace?.files.find(({ path }) => path === probeFiles.headers)?.includes ?? [];
  const paths = headers.flatMap((header, i) => {
    // A header with `#pragma once` is not entered again after another has included it.
    const isSame = ({ path }: { path: string }) => isOwn(header) && basename(path) === basename(fileName(header));
    const path = (entered.find(({ line }) => line === i + 1) ?? files.find(isSame))?.path;
    return path ? [[header.name, path] as const] : [];
  });

  const defines = [...flagDefines(place.flags), ...(trace?.defines ?? [])];
  const read =
    files.length + defines.length
      ? digest(JSON.stringify([files, defines, paths]), trace ? headerProbe(headers) : '')
      : noUserHeaders.digest;
  // A header that cannot be preprocessed fails the build too, which then says why.
  if (read === scope.state.userHeaders.digest || trace?.errors.length) return { scope, warnings: [] };

  const macros = externalMacros(defines);
  const notebookMacros = new Map(headers.filter(isOwn).flatMap((header) => [...header.macros]));
  const userHeaders = {
    digest: read,
    files: readUserHeaders(files, scope.with({ macros: notebookMacros }), macros),
    paths: new Map(paths),
  };
  const isNew = ({ path, source }: UserHeader) =>
    !scope.state.userHeaders.files.some((old) => old.path === path && old.source.text === source.text);
  const at = headers.findLast(isOwn)?.span;
  const warnings = at ? limitsOf(userHeaders.files.filter(isNew)).map((warning) => ({ ...warning, at })) : [];
  const updated = withUserHeaders(scope, userHeaders, macros);
  const definitions = userHeaders.files.filter(isNew).flatMap((file) => file.definitions);
  return { scope: updated, warnings: [...warnings, ...definitions.flatMap((one) => lateConstructors(one, updated))] };
}

function limitsOf(files: readonly UserHeader[]): Omit<SourceWarning, 'at'>[] {
  const holdsState = /^(?:static|inline|__device__|__constant__|__managed__) (?!.*\b(?:const|constexpr)\b)[^(]*[;=]/m;
  const unshared = files.filter(({ isParsed, definitions, source }) =>
    isParsed ? definitions.some((definition) => definition.unshared.length) : holdsState.test(source.text),
  );
  if (!unshared.length) return [];
  const names = unshared.slice(0, 3).map(({ path }) => basename(path));
  return [
    {
      sentence: `some variables of ${names.join(', ')} start afresh in each cell, since icuda cannot find them in the text.`,
      advice:
        'That happens to a static that a macro declares, and in very large headers. Keep state that must last in a cell.',
    },
  ];
}
