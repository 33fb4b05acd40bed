// Puts Python's messages in order with what it printed: it writes a mark to both streams before each message.

type StreamName = 'stdout' | 'stderr';

export class MarkedStreams<Message> {
  private readonly held: Record<StreamName, string> = { stdout: '', stderr: '' };
  private readonly messages: Message[] = [];

  constructor(
    private readonly mark: string,
    private readonly onText: (name: StreamName, text: string) => void,
    private readonly onMessage: (message: Message) => void,
  ) {}

  addText(name: StreamName, text: string): void {
    this.held[name] += text;
    this.drain();
  }

  addMessage(message: Message): void {
    this.messages.push(message);
    this.drain();
  }

  private drain(): void {
    for (;;) {
      const atMark = [this.release('stdout'), this.release('stderr')];
      const message = atMark.every(Boolean) ? this.messages.shift() : undefined;
      if (message === undefined) return;
      for (const name of ['stdout', 'stderr'] as const) this.held[name] = this.held[name].slice(this.mark.length);
      this.onMessage(message);
    }
  }

  /** Passes on the text up to the next mark, or to what may be the start of one. True if a whole mark is next. */
  private release(name: StreamName): boolean {
    const text = this.held[name];
    let end = text.indexOf(this.mark);
    const found = end >= 0;
    if (!found) {
      end = Math.max(0, text.length - this.mark.length + 1);
      while (!this.mark.startsWith(text.slice(end))) end++;
    }
    this.held[name] = text.slice(end);
    if (end > 0) this.onText(name, text.slice(0, end));
    return found;
  }
}
