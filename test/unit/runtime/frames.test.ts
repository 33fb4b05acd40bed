import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FrameReader } from '../../../src/runtime/protocol/frames.js';

function encode({ kind, fields, payload, wantsReply }) {
  const [name, json] = [Buffer.from(kind), Buffer.from(JSON.stringify(fields))];
  const header = Buffer.alloc(16);
  header.writeUInt16LE(name.length, 0);
  header.writeUInt16LE(Number(wantsReply), 2);
  header.writeUInt32LE(json.length, 4);
  header.writeBigUInt64LE(BigInt(payload.length), 8);
  return Buffer.concat([header, name, json, payload]);
}

const frame = fc.record({
  kind: fc.string({ minLength: 1 }),
  fields: fc.record({ text: fc.string({ unit: 'grapheme' }), n: fc.integer() }),
  payload: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  wantsReply: fc.boolean(),
});

test('frames arrive whole and in order, wherever the bytes are cut', () => {
  fc.assert(
    fc.property(fc.array(frame), fc.integer({ min: 1, max: 90 }), (frames, size) => {
      const bytes = Buffer.concat(frames.map(encode));
      const reader = new FrameReader();
      const got = [];
      for (let at = 0; at < bytes.length; at += size) got.push(...reader.push(bytes.subarray(at, at + size)));
      expect(got.map(({ message, wantsReply }) => ({ ...message, wantsReply }))).toEqual(frames);
    }),
    { seed: 4 },
  );
});

test('an absurd length is refused before anything is gathered', () => {
  expect(() => new FrameReader().push(Buffer.alloc(16, 0xff))).toThrow(RangeError);
});
