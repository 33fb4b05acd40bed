import { constants, openSync, readSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { StringDecoder } from 'node:string_decoder';

const chunk = Buffer.alloc(1 << 16);
/** A pipe holds one chunk, so a drain that goes on is chasing a process that never stops printing. */
const maxDrainedChunks = 4;

/** A process's stdout or stderr. It is a named pipe, because that can be emptied at once and reopened as /dev/stdout. */
export class OutputPipe {
  /** For the process to inherit. The pipe closes by itself once this and every copy of it are closed. */
  readonly writeEnd: number;
  private readonly readEnd: number;
  private readonly socket: Socket;
  private readonly decoder = new StringDecoder();

  constructor(
    path: string,
    private readonly onText: (text: string) => void,
  ) {
    this.readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.writeEnd = openSync(path, constants.O_WRONLY);
    const onread = { buffer: chunk, callback: (size: number) => this.take(size) };
    this.socket = new Socket({ fd: this.readEnd, writable: false, onread } as SocketConstructorOpts);
    this.socket.on('error', () => {}).unref();
  }

  /** Passes on all that has been printed so far. */
  drain(): void {
    try {
      for (let count = 0, size = 1; size && count < maxDrainedChunks && !this.socket.destroyed; count++) {
        this.take((size = readSync(this.readEnd, chunk)));
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
    }
  }

  /** Also gives up on a character that was left unfinished. */
  flush(): void {
    this.drain();
    const rest = this.decoder.end();
    if (rest) this.onText(rest);
  }

  private take(size: number): true {
    const text = this.decoder.write(chunk.subarray(0, size));
    if (text) this.onText(text);
    return true;
  }
}
