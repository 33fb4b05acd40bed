import { isTypeName, type PtxType, typeNamed, UnsupportedPtx } from './types.js';

/** A variable or parameter in memory, such as `.shared .align 4 .b8 tile[1024]`. */
export interface Declaration {
  name: string;
  /** `global`, `const`, `shared`, `local` or `param`. */
  space: string;
  external: boolean;
  type: PtxType;
  bytes: number;
  alignment: number;
  /** The elements after `=`, flattened. */
  initializer: string[];
}

export function parseDeclaration(text: string): Declaration {
  const [head = '', values = ''] = text.split('=');
  const words = Array.from(head.matchAll(/\.(\w+)/g), ([, word = '']) => word);
  const [, name, lengths = ''] = /([\w$%]+)\s*((?:\[\s*\d*\s*\]\s*)*)$/.exec(head) ?? [];
  const space = words.find((word) => ['global', 'const', 'shared', 'local', 'param'].includes(word));
  const typeName = words.find(isTypeName);
  if (!name || !space || !typeName) throw new UnsupportedPtx(`the declaration ${head.trim()}`);

  const type = typeNamed(typeName);
  const initializer = values.match(/[^\s{},][^{},]*/g) ?? [];
  const elementBytes = (type.bits / 8) * (words.includes('v4') ? 4 : words.includes('v2') ? 2 : 1);
  const count = Array.from(lengths.matchAll(/\[\s*(\d*)/g)).reduce(
    (product, [, length]) => product * (length ? Number(length) : initializer.length),
    1,
  );
  // After `.ptr`, the alignment is that of what the parameter points to.
  const stated = /\.align\s+(\d+)/.exec(head.replace(/\.ptr\b.*/s, ''))?.[1];
  const alignment = stated ? Number(stated) : elementBytes;
  return { name, space, external: words.includes('extern'), type, bytes: elementBytes * count, alignment, initializer };
}

export const alignUp = (offset: number, alignment: number) => Math.ceil(offset / alignment) * alignment;

/** Places declarations one after another, each on its alignment. */
export function layOut<T extends Pick<Declaration, 'bytes' | 'alignment'>>(items: readonly T[]) {
  let bytes = 0;
  const placed = items.map((item) => {
    const offset = alignUp(bytes, item.alignment);
    bytes = offset + item.bytes;
    return { ...item, offset };
  });
  return { placed, bytes };
}
