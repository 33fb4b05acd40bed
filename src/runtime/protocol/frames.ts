// The bytes on the socket between native/protocol/channel.cpp and TypeScript.
import { z } from 'zod';
import type { RawMessage, Reply } from './message.js';

export interface Frame {
  message: RawMessage;
  wantsReply: boolean;
}

const headerBytes = 16;
const maxFrameBytes = 2 ** 30;
const fieldsSchema = z.record(z.string(), z.unknown());

/** Gathers frames from chunks that are cut anywhere. Throws on bytes that are no frame. */
export class FrameReader {
  private chunks: Buffer[] = [];
  private held = 0;
  private needed = headerBytes;

  push(chunk: Buffer): Frame[] {
    this.chunks.push(chunk);
    this.held += chunk.length;
    if (this.held < this.needed) return [];

    let bytes = this.chunks.length > 1 ? Buffer.concat(this.chunks) : chunk;
    const frames: Frame[] = [];
    while (bytes.length >= (this.needed = bytes.length < headerBytes ? headerBytes : frameSize(bytes))) {
      frames.push(decode(bytes.subarray(0, this.needed)));
      bytes = bytes.subarray(this.needed);
    }
    this.chunks = bytes.length ? [bytes] : [];
    this.held = bytes.length;
    return frames;
  }
}

function frameSize(header: Buffer): number {
  const size = headerBytes + header.readUInt16LE(0) + header.readUInt32LE(4) + Number(header.readBigUInt64LE(8));
  if (size > maxFrameBytes) throw new RangeError(`a process sent a message of ${size} bytes`);
  return size;
}

function decode(frame: Buffer): Frame {
  const kindEnd = headerBytes + frame.readUInt16LE(0);
  const jsonEnd = kindEnd + frame.readUInt32LE(4);
  const fields = fieldsSchema.parse(JSON.parse(frame.toString('utf8', kindEnd, jsonEnd)));
  // A signal handler sends its kind among the fields.
  const kind = frame.toString('utf8', headerBytes, kindEnd) || String(fields.kind);
  return { message: { kind, fields, payload: frame.subarray(jsonEnd) }, wantsReply: frame.readUInt16LE(2) !== 0 };
}

export function encodeReply(reply: Reply): Buffer {
  const count = (value: number) => new Uint8Array(Uint32Array.of(value).buffer);
  const parts = reply.map((part) => (part instanceof Uint8Array ? part : Buffer.from(String(part))));
  return Buffer.concat([count(parts.length), ...parts.flatMap((part) => [count(part.length), part])]);
}
