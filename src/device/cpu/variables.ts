// The initial values of a module's variables.
import type { Binding } from './lower/context.js';
import type { Declaration } from './ptx/declaration.js';
import { literalBits, UnsupportedPtx } from './ptx/types.js';

/** The fields of `Relocation` in native/cpu-device/executor/program.cpp: an address to fill in at load time. */
type Relocation = [
  variable: number,
  offset: number,
  bytes: number,
  shift: number,
  isFunction: number,
  target: number,
  addend: number,
];

/** `table`, `generic(table)+8`, or one byte of either: `0xFF00(generic(table)+8)`. */
const address = /^(?:(0x[\da-f]+)\()?(?:generic\()?([a-z_$%][\w$]*)\)?(?:\+?(-?\d+))?\)?$/i;

/** Each variable's initial bytes, up to its last stated element, and the relocations to apply to them. */
export function initialValues(variables: readonly Declaration[], names: ReadonlyMap<string, Binding>) {
  const relocations: Relocation[] = [];
  const values = variables.map(({ initializer, type }, variable) => {
    const bytes = type.bits / 8;
    const value = Buffer.alloc(initializer.length * bytes + 8);
    initializer.forEach((element, i) => {
      const [, mask = '1', name, addend = 0] = address.exec(element.replace(/\s/g, '')) ?? [];
      if (!name) return void value.writeBigUInt64LE(literalBits(element.trim(), type), i * bytes);
      const target = names.get(name);
      if (target?.kind !== 'function' && target?.kind !== 'variable')
        throw new UnsupportedPtx(`the external symbol ${name}`);
      const shift = Math.log2(Number(BigInt(mask) & -BigInt(mask)));
      const isFunction = Number(target.kind === 'function');
      relocations.push([variable, i * bytes, bytes, shift, isFunction, target.index, Number(addend)]);
      value.fill(0, i * bytes, i * bytes + 8);
    });
    return value.subarray(0, -8);
  });
  return { values, relocations: relocations.flat() };
}
