export interface PtxType {
  /** Without its dot: `s32`, `f16x2`. */
  name: string;
  bits: number;
  kind: 'bits' | 'unsigned' | 'signed' | 'float' | 'predicate';
}

const integers = [8, 16, 32, 64].flatMap((bits): PtxType[] => [
  { name: `b${bits}`, bits, kind: 'bits' },
  { name: `u${bits}`, bits, kind: 'unsigned' },
  { name: `s${bits}`, bits, kind: 'signed' },
]);

const floats = Object.entries({ f16: 16, bf16: 16, f16x2: 32, bf16x2: 32, tf32: 32, f32: 32, f64: 64 }).map(
  ([name, bits]): PtxType => ({ name, bits, kind: 'float' }),
);

const others: PtxType[] = [
  { name: 'b128', bits: 128, kind: 'bits' },
  { name: 'pred', bits: 1, kind: 'predicate' },
];

const byName = new Map([...integers, ...floats, ...others].map((type) => [type.name, type]));

/** PTX that the CPU device cannot run. The message, if any, says which part of it. */
export class UnsupportedPtx extends Error {}

export const isTypeName = (name: string) => byName.has(name);

export function typeNamed(name: string): PtxType {
  const type = byName.get(name);
  if (!type) throw new UnsupportedPtx(`the type .${name}`);
  return type;
}

/** The bits of a literal, when it is used as a value of this type. */
export function literalBits(text: string, type: PtxType): bigint {
  const view = new DataView(new ArrayBuffer(8));
  const negative = text.startsWith('-');
  const digits = text.replace(/^[-+]/, '').replace(/U$/, '');
  const exact = /^0([fd])([\da-f]+)$/i.exec(digits);
  if (!exact && type.kind !== 'float') {
    const magnitude = BigInt(digits.replace(/^0(?=\d)/, '0o'));
    return BigInt.asUintN(64, negative ? -magnitude : magnitude);
  }

  let value = Number(digits);
  if (exact) {
    const bits = BigInt(`0x${exact[2]}`);
    const single = exact[1]?.toLowerCase() === 'f';
    if (!negative && type.bits === (single ? 32 : 64)) return bits;
    view.setBigUint64(0, bits);
    value = single ? view.getFloat32(4) : view.getFloat64(0);
  }
  if (type.bits !== 32 && type.bits !== 64) throw new UnsupportedPtx(`the literal ${text}`);
  view.setBigUint64(0, 0n);
  if (type.bits === 32) view.setFloat32(4, negative ? -value : value);
  else view.setFloat64(0, negative ? -value : value);
  return view.getBigUint64(0);
}
