// C++ numbers, characters and strings as text.

export const families = [
  'bool',
  'char',
  'int',
  'uint',
  'float',
  'bfloat',
  'pointer',
  'string',
  'text',
  'opaque',
] as const;

interface ScalarType {
  /** `string` is a const char*, and `text` an array of char. */
  family: (typeof families)[number];
  bytes: number;
}

/** `text` is exact: a number in decimal, the characters of a `text`, or a `string` as `"characters` or `*address`. */
export interface Scalar extends ScalarType {
  text: string;
}

const maxQuoted = 10_000;
const escapes: Record<string, string> = { '\n': '\\n', '\t': '\\t', '\r': '\\r', '\0': '\\0', '\\': '\\\\' };

const escape = (character: string) =>
  escapes[character] ?? `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;

export const isPrintable = (code: number) => code >= 32 && code < 127;

export function quote(text: string, isCut = false): string {
  const body = text
    .slice(0, maxQuoted)
    .replace(/[\p{Cc}\\]/gu, escape)
    .replaceAll('"', '\\"');
  return `"${body}"${isCut || text.length > maxQuoted ? '…' : ''}`;
}

/** A scalar's value, or NaN if it is not a number. */
export function numberOf({ text }: Scalar): number {
  return Number(text.replace('inf', 'Infinity'));
}

/** The nearest number that has this many significant bits, with ties going to the even one. */
function roundToBits(value: number, bits: number, leastExponent: number): number {
  const unit = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), leastExponent) - bits + 1);
  const nearest = Math.round(value / unit);
  return (nearest - value / unit === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest) * unit;
}

function roundTo({ family, bytes }: ScalarType, value: number): number {
  if (family === 'bfloat') return roundToBits(value, 8, -126);
  if (family !== 'float' || bytes > 4) return value;
  return bytes === 2 ? roundToBits(value, 11, -14) : Math.fround(value);
}

function decimalText(value: number, exponentFrom: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  return Math.abs(value) >= exponentFrom || Math.abs(value) < 1e-4 ? value.toExponential() : String(value);
}

/** The fewest digits that read back as this value of the type. Whole numbers keep every digit, up to a point. */
export function formatNumber(value: number, type: ScalarType): string {
  const exponentFrom = type.bytes > 4 ? 1e16 : 1e12;
  if (!Number.isFinite(value) || (Number.isInteger(value) && Math.abs(value) < exponentFrom)) {
    return decimalText(value, exponentFrom);
  }
  for (let digits = 1; digits < 17; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (roundTo(type, candidate) === value) return decimalText(candidate, exponentFrom);
  }
  return decimalText(value, exponentFrom);
}

/** Rounds to `digits` significant digits, but never rounds away digits before the point. */
export function formatRoughly(value: number, digits: number): string {
  const isLong = Math.abs(value) >= 10 ** digits && Math.abs(value) < 1e12;
  return decimalText(isLong ? Math.round(value) : value && Number(value.toPrecision(digits)), 1e12);
}

export function formatScalar(scalar: Scalar): string {
  const { family, bytes, text } = scalar;
  switch (family) {
    case 'bool':
      return text === '0' ? 'false' : 'true';
    case 'char': {
      const character = String.fromCharCode(Number(text) & 0xff);
      return `'${character.replace(/[^ -~]|\\/, escape).replace("'", "\\'")}'`;
    }
    case 'float':
    case 'bfloat':
      return bytes > 8 && /\d/.test(text) ? text : formatNumber(numberOf(scalar), scalar);
    case 'pointer':
      return text === '0' ? 'nullptr' : `0x${BigInt(text).toString(16)}`;
    case 'string':
      return text.startsWith('"')
        ? quote(text.slice(1))
        : formatScalar({ family: 'pointer', bytes, text: text.slice(1) });
    case 'text':
      return quote(text);
    default:
      return text;
  }
}

/** A scalar for a table cell: a float has at most six digits. */
export function formatRounded(scalar: Scalar): string {
  const exact = formatScalar(scalar);
  if (scalar.family !== 'float' || !Number.isFinite(Number(exact))) return exact;
  const rough = formatRoughly(Number(exact), 6);
  return rough.length < exact.length ? rough : exact;
}
