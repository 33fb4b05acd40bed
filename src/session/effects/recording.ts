// What a run took from the world outside its process, so that it can be run again without that world.
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import type { MessageHandlers } from '../../runtime/protocol/message.js';
import type { CellRequest } from '../evaluator.js';

export const facts = {
  open: z.object({ path: z.string(), writes: z.boolean(), truncates: z.boolean() }),
  act: z.object({ path: z.string().optional(), movedTo: z.string().optional() }),
  acted: z.object({ result: z.number(), error: z.number() }),
  piped: z.object({ id: z.coerce.number() }),
  seed: z.object({ source: z.string(), value: z.string() }),
  ran: z.object({
    made: z.array(
      z.object({ name: z.string(), type: z.string(), serial: z.number(), constant: z.string().optional() }),
    ),
    digests: z.record(z.string(), z.string()),
  }),
};

/** A file as it was just before it was opened. */
export type Stamp = { size: number; modified: number } | 'absent' | 'no folder' | 'special';

/** A loop that opens one file more often than this is taken to find it as it did the last time. */
const maxStampsPerFile = 1000;

export function stampOf(path: string): Stamp {
  try {
    const stats = statSync(path);
    const isPlain = stats.isFile() && !/^\/(proc|sys|dev(?!\/shm))\//.test(path);
    return isPlain ? { size: stats.size, modified: stats.mtimeMs } : 'special';
  } catch {
    return existsSync(dirname(path)) ? 'absent' : 'no folder';
  }
}

export class Recording {
  readonly inputs: string[][] = [];
  readonly acts: z.infer<typeof facts.acted>[] = [];
  readonly pipes: Buffer[][] = [];
  readonly stamps = new Map<string, Stamp[]>();
  readonly seeds: z.infer<typeof facts.seed>[] = [];
  ran: z.infer<typeof facts.ran> = { made: [], digests: {} };
  /** Spent waiting for the user, which a replay does not do. */
  idleSeconds = 0;

  handlers(cell: CellRequest): MessageHandlers {
    return {
      input: async () => {
        const started = performance.now();
        const line = await cell.input?.('').catch(() => null);
        this.idleSeconds += (performance.now() - started) / 1000;
        const reply = typeof line === 'string' ? [line] : [];
        if (cell.input) this.inputs.push(reply);
        return reply;
      },
      'effect.open': ({ fields }) => {
        const { path } = facts.open.parse(fields);
        const stamps = this.stamps.get(path) ?? [];
        if (stamps.length < maxStampsPerFile) this.stamps.set(path, [...stamps, stampOf(path)]);
        return undefined;
      },
      'effect.acted': ({ fields }) => void this.acts.push(facts.acted.parse(fields)),
      'effect.pipe': () => [this.pipes.push([]) - 1],
      'effect.piped': ({ fields, payload }) =>
        void this.pipes[facts.piped.parse(fields).id]?.push(Buffer.from(payload)),
      'effect.seed': ({ fields }) => void this.seeds.push(facts.seed.parse(fields)),
      'cell.ran': ({ fields }) => void (this.ran = facts.ran.parse(fields)),
    };
  }
}
