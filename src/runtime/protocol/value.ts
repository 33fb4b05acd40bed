// The tree by which icuda.h describes an argument.
import { z } from 'zod';
import { families, type Scalar } from '../../render/scalar.js';
import { typeName } from '../../render/type-name.js';

const memorySchema = z.object({
  kind: z.enum(['host', 'device', 'managed', 'pinned', 'symbol', 'nowhere']),
  address: z.string().transform((hex) => BigInt(hex)),
  onDevice: z.boolean(),
  /** Bytes from the address to the end of its allocation, where that is known. */
  available: z.number().optional(),
  pitch: z.number().optional(),
  rowBytes: z.number().optional(),
});

export type Memory = z.infer<typeof memorySchema>;

/** Where the parts of an array's element lie. `items` describes the first part of a repeated kind. */
export type Layout = { name?: string } & (
  | { kind: 'slot'; family: Scalar['family']; bytes: number; offset: number }
  | { kind: 'struct'; items: Layout[] }
  | { kind: 'repeat' | 'lanes' | 'complex'; type: string; count: number; stride: number; items: [Layout] }
);

export interface ArrayValue {
  kind: 'array';
  /** Of one element. */
  type: string;
  memory: Memory;
  /** Absent for a pointer. */
  count?: number;
  stride: number;
  items: [Layout];
  /** Present when the elements are chars with a terminator among them. */
  text?: string;
}

export type Value = { name?: string } & (
  | ArrayValue
  | ({ kind: 'scalar' } & Scalar)
  | { kind: 'enum'; type: string; text: string; spelling?: string }
  | { kind: 'text' | 'verbatim'; text: string; cut?: boolean }
  /** `items` may be only the first of `count`. */
  | { kind: 'list' | 'set' | 'map' | 'tuple'; count?: number; items: Value[] }
  | { kind: 'record'; type: string; items: Value[] }
  | { kind: 'duration'; numerator: number; denominator: number; items: [Value] }
  | { kind: 'handle' | 'unreadable'; type: string; memory: Memory }
  | { kind: 'opaque'; type: string }
  | { kind: 'option'; option: string; items: Value[] }
);

const type = z.string().transform(typeName);
const number = z.number();
const text = z.string();
const node = <Shape extends z.ZodRawShape>(shape: Shape) => z.object({ name: text.optional(), ...shape });

const layout: z.ZodType<Layout> = z.lazy(() => layoutKinds);
const layoutKinds = z.discriminatedUnion('kind', [
  node({ kind: z.literal('slot'), family: z.enum(families), bytes: number, offset: number }),
  node({ kind: z.literal('struct'), items: z.array(layout) }),
  node({ kind: z.enum(['repeat', 'lanes', 'complex']), type, count: number, stride: number, items: z.tuple([layout]) }),
]);

export const valueSchema: z.ZodType<Value> = z.lazy(() => valueKinds);
const items = z.array(valueSchema);
const valueKinds = z.discriminatedUnion('kind', [
  node({
    kind: z.literal('array'),
    type,
    memory: memorySchema,
    count: number.optional(),
    stride: number,
    items: z.tuple([layout]),
    text: text.optional(),
  }),
  node({ kind: z.literal('scalar'), family: z.enum(families), bytes: number, text }),
  node({ kind: z.literal('enum'), type, text, spelling: text.optional() }),
  node({ kind: z.enum(['text', 'verbatim']), text, cut: z.boolean().optional() }),
  node({ kind: z.enum(['list', 'set', 'map', 'tuple']), count: number.optional(), items }),
  node({ kind: z.literal('record'), type, items }),
  node({ kind: z.literal('duration'), numerator: number, denominator: number, items: z.tuple([valueSchema]) }),
  node({ kind: z.enum(['handle', 'unreadable']), type, memory: memorySchema }),
  node({ kind: z.literal('opaque'), type }),
  node({ kind: z.literal('option'), option: text, items }),
]);

/** The string that a value holds, if it is a string of any kind. */
export function textOf(value: Value): string | undefined {
  if (value.kind === 'text' || (value.kind === 'scalar' && value.family === 'text')) return value.text;
  if (value.kind === 'scalar' && value.family === 'string' && value.text.startsWith('"')) return value.text.slice(1);
  // Control characters and broken UTF-8 mean that the chars are small numbers.
  if (value.kind === 'array' && value.text !== undefined && !/[^\P{Cc}\s]|\uFFFD/u.test(value.text)) return value.text;
  return undefined;
}
