import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Wire } from '../../../src/jupyter/wire.js';

const seeded = { seed: 5, numRuns: 300 };
const bytes = fc.uint8Array().map((array) => Buffer.from(array));
const content = fc.dictionary(fc.stringMatching(/^[a-z]{1,8}$/), fc.jsonValue({ stringUnit: 'binary' }));
const key = fc.string({ minLength: 1 });

it('reads back what it writes, with any route, and ignores buffers', () => {
  fc.assert(
    fc.property(fc.string(), fc.array(bytes), content, fc.array(bytes), (key, route, content, buffers) => {
      const message = { ...new Wire(key).compose('x_request', content), route };
      const decoded = new Wire(key).decode([...new Wire(key).encode(message), ...buffers]);
      expect(decoded).toEqual({ ...message, content: JSON.parse(JSON.stringify(content)) });
    }),
    seeded,
  );
});

it('refuses a message with any one bit changed', () => {
  fc.assert(
    fc.property(key, content, fc.nat(5), fc.nat(), fc.nat(7), (key, content, which, offset, bit) => {
      const wire = new Wire(key);
      const frames = wire.encode(wire.compose('x_request', content)).map((frame) => Buffer.from(frame));
      const frame = frames[which] as Buffer;
      frame.writeUInt8(frame.readUInt8(offset % frame.length) ^ (1 << bit), offset % frame.length);
      expect(wire.decode(frames)).toBeTypeOf('string');
    }),
    seeded,
  );
});

it('gives a reason, and does not throw, for any frames that are not a message', () => {
  const frame = fc.oneof(
    bytes,
    fc.constant(Buffer.from('<IDS|MSG>')),
    fc.json().map((text) => Buffer.from(text)),
  );
  fc.assert(
    fc.property(fc.constantFrom('', 'key'), fc.array(frame, { maxLength: 12, size: 'max' }), (key, frames) => {
      expect(new Wire(key).decode(frames)).toBeTypeOf('string');
    }),
    seeded,
  );
});

it("verifies the bytes that came, whatever their layout, with the connection's hash, and only once", () => {
  const body = ['{ "msg_type": "a", "msg_id": "\\u0031" }', '{}', '{ }', '{"x": 1.0}'];
  const signature = createHmac('sha512', 'key').update(body.join('')).digest('hex');
  const frames = ['<IDS|MSG>', signature, ...body].map((text) => Buffer.from(text));
  const wire = new Wire('key', 'sha512');
  expect(wire.decode(frames)).toMatchObject({ header: { msg_id: '1' }, content: { x: 1 } });
  expect(wire.decode(frames)).toBe('it was sent before');
});

it('refuses a header too deep to repeat in a reply', () => {
  const header = `{"msg_id":"1","msg_type":"a","deep":${'['.repeat(1e5)}${']'.repeat(1e5)}}`;
  const frames = ['<IDS|MSG>', '', header, '{}', '{}', '{}'].map((text) => Buffer.from(text));
  expect(new Wire('').decode(frames)).toBe('it is malformed');
});
