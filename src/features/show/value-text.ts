// Values as one would write them in source code.
import { formatScalar, quote } from '../../render/scalar.js';
import { formatBytes, formatCount } from '../../render/units.js';
import { arrayOf, placeOf } from './array.js';
import { listing, readSample } from './elements.js';
import type { Work } from './jobs.js';
import { enumeratorName } from '../../render/type-name.js';
import type { Memory, Value } from '../../runtime/protocol/value.js';

const maxItems = 100;
const lineWidth = 100;
const brackets = { list: '[]', set: '{}', map: '{}', tuple: '()' } as const;
const timeUnits: Record<string, string> = {
  '1/1000000000': 'ns',
  '1/1000000': 'µs',
  '1/1000': 'ms',
  '1/1': 's',
  '60/1': 'min',
  '3600/1': 'h',
};

export async function* valueText(value: Value): Work<string> {
  switch (value.kind) {
    case 'scalar':
      return formatScalar(value);
    case 'text':
      return quote(value.text, value.cut);
    case 'verbatim':
      return value.cut ? `${value.text}…` : value.text;
    case 'enum':
      return (value.spelling && enumeratorName(value.spelling)) || `${value.type}(${value.text})`;
    case 'array':
      return value.count === 0 ? '[]' : listing(yield* readSample(arrayOf(value)));
    case 'duration': {
      const ratio = `${value.numerator}/${value.denominator}`;
      return `${yield* valueText(value.items[0])} ${timeUnits[ratio] ?? `× ${ratio} s`}`;
    }
    case 'record': {
      const members = yield* valueTexts(value.items);
      const named = members.map((text, i) => `${value.items[i]?.name}: ${text}`);
      return value.type + enclose('{}', named);
    }
    case 'handle':
      return pointerText(value.type, value.memory);
    case 'unreadable':
      return `<${value.type} at ${addressText(value.memory)}, which is ${whyUnreadable(value.memory)}>`;
    case 'opaque':
      return `<${value.type}>`;
    case 'option':
      return `<icuda::${value.option}>`;
    default: {
      const shown = value.items.slice(0, maxItems);
      const texts = value.kind === 'map' ? yield* entryTexts(shown) : yield* valueTexts(shown);
      const more = (value.count ?? shown.length) - shown.length;
      return enclose(brackets[value.kind], more > 0 ? [...texts, `… ${formatCount(more)} more`] : texts);
    }
  }
}

async function* valueTexts(values: readonly Value[]): Work<string[]> {
  const texts = [];
  for (const value of values) texts.push(yield* valueText(value));
  return texts;
}

async function* entryTexts(entries: readonly Value[]): Work<string[]> {
  const texts = [];
  for (const entry of entries) {
    texts.push((yield* valueTexts(entry.kind === 'tuple' ? entry.items : [entry])).join(': '));
  }
  return texts;
}

/** Items that have parts of their own get a line each, once they no longer fit on one. */
function enclose([open, close]: string, items: readonly string[]): string {
  const line = `${open}${items.join(', ')}${close}`;
  if (line.length <= lineWidth || !items.some((item) => /[,:] /.test(item))) return line;
  return `${open}\n${items.join(',\n').replace(/^/gm, '  ')}\n${close}`;
}

const addressText = (memory: Memory) => `0x${memory.address.toString(16)}`;

function whyUnreadable(memory: Memory): string {
  return memory.kind === 'nowhere' ? 'in no live allocation' : 'cut off by the end of its allocation';
}

/** A pointer whose target cannot be listed. */
export function pointerText(type: string, memory: Memory): string {
  if (memory.address === 0n) return 'nullptr';
  const pointer = `(${type}) ${addressText(memory)}`;
  // Streams, events and functions lie in host memory, which says nothing about them.
  if (memory.kind === 'host') return pointer;
  if (memory.kind === 'nowhere') return `${pointer}, in no live allocation: freed, or never set`;
  const size = memory.available === undefined ? '' : `${formatBytes(memory.available)} of `;
  return `${pointer}, ${size}${placeOf(memory)}`;
}
