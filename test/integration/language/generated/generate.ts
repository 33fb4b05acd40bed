// Makes a program, and a notebook that arrives at it by way of drafts, edits, headers and cells that are run twice.
import fc from 'fast-check';
import { type Feature, features, type Item, printOnDevice, printOnHost } from './features.js';

export interface Cell {
  code: string;
  id?: string;
  /** Its output is part of the program's. */
  prints?: boolean;
  crashes?: boolean;
}

export interface Sample {
  seed: number;
  cells: Cell[];
  /** The final program: what stands before `main`, its body, its flags, and its headers by name. */
  program: { definitions: string[]; body: string[]; flags: string[]; headers: Record<string, string> };
}

const textOf = (items: readonly Item[], isDraft: boolean) =>
  items.map(({ text, draft }) => (isDraft && draft) || text).join('\n');

/** Every name in it holds the seed, so that many programs can go into one file. */
export function generate(seed: number): Sample {
  const [numbers] = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1 });
  const below = (limit: number) => Number(numbers.next().value) % limit;
  const pick = <T>(options: readonly T[]) => options[below(options.length)];
  const cut = <T>(list: readonly T[], oneIn: number) =>
    list.reduce<T[][]>(
      (parts, one) =>
        parts.length && below(oneIn) ? [...parts.slice(0, -1), [...parts[parts.length - 1], one]] : [...parts, [one]],
      [],
    );

  const { cells, program }: Omit<Sample, 'seed'> = {
    cells: [],
    program: { definitions: [], body: [], flags: [], headers: {} },
  };
  const hasIds = below(4) > 0;
  const [hosts, devices, statements, repeatable]: [string[], string[], string[], Cell[]] = [['1u'], ['1u'], [], []];
  let count = 0;
  const name = () => `s${seed}_${count++}`;

  function makeFeature(): Feature {
    const a = 2 + below(4);
    const recent = (list: string[]) => pick(list.slice(-3));
    const feature = pick(features)({
      n: name(),
      a,
      b: a + 1 + below(4),
      host: recent(hosts),
      device: recent(devices),
      pick,
    });
    if (feature.host) hosts.push(feature.host);
    if (feature.device) devices.push(feature.device);
    return feature;
  }

  /** Adds the cells that write a header, and returns those that then edit it. */
  function addHeader(items: Item[]): Cell[] {
    const [file, guard] = [`${name()}.cuh`, name()];
    const wrap = pick([
      (text: string) => `#pragma once\n${text}`,
      (text: string) => `#ifndef ${guard}\n#define ${guard}\n${text}\n#endif`,
    ]);
    const write = (isDraft: boolean) => ({ code: `%%writefile ${file}\n${wrap(textOf(items, isDraft))}` });
    cells.push(write(true), { code: `#include "${file}"`, id: hasIds ? name() : undefined });
    program.headers[file] = wrap(textOf(items, false));
    program.definitions.push(`#include "${file}"`);
    return [write(false)];
  }

  function addDefinitions(all: Item[]): Cell[] {
    program.definitions.push(textOf(all, false));
    const items = all.map((item) => (item.needsId && !hasIds ? { ...item, draft: undefined } : item));
    return cut(items, 3).flatMap((part) => {
      const final = { code: textOf(part, false), id: hasIds ? name() : undefined };
      cells.push({ ...final, code: textOf(part, true) });
      if (!part.some(({ isVariable }) => isVariable)) repeatable.push(final);
      const drafts = part.filter(({ draft }) => draft);
      // Without ids, the edit is a cell of its own.
      return !drafts.length ? [] : hasIds ? final : { code: textOf(drafts, false) };
    });
  }

  for (let round = 0; round < 2; round++) {
    if (repeatable.length && !below(3)) cells.push(pick(repeatable));
    if (round > 0 && !below(8)) cells.push({ code: 'raise(SIGSEGV);', crashes: true });
    const chosen = Array.from({ length: 2 + below(3) }, makeFeature);
    const items = chosen.flatMap((feature) => feature.items);
    const isCutApart = chosen.some(({ staysApart }) => staysApart);
    const inHeader = !below(3) && !isCutApart;
    const edits = inHeader
      ? addHeader(items)
      : (isCutApart ? chosen.map((one) => one.items) : [items]).flatMap(addDefinitions);
    const trials = chosen.flatMap(({ trial }) => trial ?? []);
    if (trials.length && below(2)) cells.push({ code: trials.join('\n') });
    const flags = chosen.flatMap(({ flag }) => flag ?? []);
    program.flags.push(...flags);
    cells.push(...edits, ...flags.map((flag) => ({ code: `%flags --add ${flag}` })));

    const kernels = chosen.flatMap(({ device }) => (device ? printOnDevice(name(), device) : []));
    program.definitions.push(...kernels.map(({ kernel }) => kernel));
    const added = [
      ...chosen.flatMap((one) => [...(one.statements ?? []), ...(one.host ? [printOnHost(one.host)] : [])]),
      ...kernels.map(({ statement }) => statement),
    ];
    statements.push(...added);
    const body = [
      ...chosen.flatMap(({ locals }) => locals ?? []),
      ...added,
      ...Array.from({ length: 3 + 4 * round }, () => pick(statements)),
    ];
    program.body.push(...body);
    const lines = [...kernels.map(({ kernel }) => kernel), ...body];
    cells.push(...cut(lines, 6).map((part) => ({ code: part.join('\n'), prints: true })));
  }
  return { seed, cells, program };
}
