import { getHashes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { usageError } from '../base/failure.js';

const port = z.int().min(1).max(65_535);

const schema = z.object({
  transport: z.enum(['tcp', 'ipc']).default('tcp'),
  ip: z.string().default('127.0.0.1'),
  key: z.string(),
  signature_scheme: z
    .string()
    .refine((scheme) => getHashes().some((hash) => scheme === `hmac-${hash}`), 'unknown scheme')
    .default('hmac-sha256'),
  shell_port: port,
  control_port: port,
  stdin_port: port,
  iopub_port: port,
  hb_port: port,
});

/** The contents of a connection file: where a kernel listens, and the key that signs its messages. */
export type Connection = z.infer<typeof schema>;

type ChannelName = 'shell' | 'control' | 'stdin' | 'iopub' | 'hb';

export async function readConnection(file: string): Promise<Connection> {
  try {
    return schema.parse(JSON.parse(await readFile(file, 'utf8')));
  } catch (error) {
    // A syntax error's message quotes the file, which holds the key.
    const cause = error instanceof SyntaxError ? 'It is not JSON.' : String(error);
    throw usageError(`${file} is not a connection file.`, error instanceof z.ZodError ? z.prettifyError(error) : cause);
  }
}

export function addressOf(connection: Connection, channel: ChannelName): string {
  const { transport, ip, [`${channel}_port` as const]: port } = connection;
  if (transport === 'ipc') return `ipc://${ip}-${port}`;
  return ip.includes(':') ? `tcp://[${ip}]:${port}` : `tcp://${ip}:${port}`;
}
