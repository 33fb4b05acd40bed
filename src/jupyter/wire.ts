// Jupyter's wire format: routing ids, a delimiter, a signature, and four JSON frames.
import { createHmac, randomUUID, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { logIgnored } from '../base/log.js';

export const protocolVersion = '5.5';

const delimiter = Buffer.from('<IDS|MSG>');
const rememberedSignatures = 65_536;

const header = z.looseObject({ msg_id: z.string(), msg_type: z.string() });
const dictionary = z.looseObject({});
const parts = z.tuple([header, z.looseObject({ msg_id: z.string().optional() }), dictionary, dictionary]);

export interface Message {
  /** Routing ids, or on iopub the topic. */
  route: readonly Buffer[];
  header: z.infer<typeof header>;
  parent: { msg_id?: string };
  metadata: Record<string, unknown>;
  content: object;
}

/** One end of a connection: it writes and signs messages, and checks those that it receives. */
export class Wire {
  private readonly session = randomUUID();
  private readonly seen = new Set<string>();

  /** An empty `key` turns signing off. */
  constructor(
    private readonly key: string,
    private readonly hash = 'sha256',
  ) {}

  /** Makes a message. One that answers `parent` takes its route. */
  compose(type: string, content: object, parent?: Message): Message {
    const header = {
      msg_id: randomUUID(),
      msg_type: type,
      session: this.session,
      username: 'icuda',
      date: new Date().toISOString(),
      version: protocolVersion,
    };
    return { route: parent?.route ?? [], header, parent: parent?.header ?? {}, metadata: {}, content };
  }

  encode({ route, header, parent, metadata, content }: Message): Buffer[] {
    const frames = [header, parent, metadata, content].map((part) => Buffer.from(JSON.stringify(part)));
    return [...route, delimiter, this.sign(frames), ...frames];
  }

  /** Verifies and parses a message. For one that must be dropped, returns the reason. */
  decode(frames: readonly Buffer[]): Message | string {
    const start = frames.findIndex((frame) => frame.equals(delimiter));
    const [signature, ...body] = frames.slice(start + 1, start + 6);
    if (start < 0 || !signature || body.length < 4) return 'it lacks frames';
    if (this.key !== '') {
      const expected = this.sign(body);
      if (signature.length !== expected.length || !timingSafeEqual(signature, expected))
        return 'its signature is wrong';
      if (!this.remember(signature.toString())) return 'it was sent before';
    }
    try {
      const [header, parent, metadata, content] = parts.parse(
        body.map((frame): unknown => JSON.parse(frame.toString())),
      );
      // Replies repeat the header, so reject one that is nested too deeply to serialize.
      JSON.stringify(header);
      return { route: frames.slice(0, start), header, parent, metadata, content };
    } catch (error) {
      logIgnored('decoding a Jupyter message')(error);
      return 'it is malformed';
    }
  }

  private sign(frames: readonly Buffer[]): Buffer {
    if (this.key === '') return Buffer.alloc(0);
    const hmac = createHmac(this.hash, this.key);
    for (const frame of frames) hmac.update(frame);
    return Buffer.from(hmac.digest('hex'));
  }

  /** Records a signature, to detect replayed messages. Returns false if it was seen before. */
  private remember(signature: string): boolean {
    if (this.seen.has(signature)) return false;
    if (this.seen.size === rememberedSignatures) this.seen.delete(this.seen.values().next().value ?? '');
    this.seen.add(signature);
    return true;
  }
}
