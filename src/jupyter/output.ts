// Turns one cell's events into iopub messages. A Jupyter server silently discards output above 3,000 messages or
// 3 MB of streams in any 3 s, so events are batched, and a cell that outruns that is cut short with a note.
import { randomUUID } from 'node:crypto';
import type { Bundle } from '../render/bundle.js';
import { renderNote } from '../render/note.js';
import { counted } from '../render/units.js';
import type { CellEvent } from '../render/cell-event.js';
import { TokenBucket } from './token-bucket.js';
import { OutputTail } from './output-tail.js';

const batchMilliseconds = 50;
/** The most output that one cell may leave in a notebook. */
const maxCellBytes = 64e6;
/** What a stream message's headers add to its size, since the server counts them too. */
const envelopeBytes = 700;
/** Once a batch has switched between stdout and stderr this often, further text joins each one's last message. */
const maxStreamSwitches = 12;
/** Splits long text into chunks, so that its start is shown even if the whole exceeds the limit. */
const chunks = /[^]{1,16384}/gu;

type StreamEvent = Extract<CellEvent, { kind: 'stream' }>;

export class CellOutput {
  private readonly messages = new TokenBucket(2000, 280);
  private readonly streamBytes = new TokenBucket(2.2e6, 0.22e6);
  private cellBytes = 0;

  private batch: CellEvent[] = [];
  private timer: NodeJS.Timeout | undefined;
  /** The ids of displays that are sent or queued, and the newest content of those that have changed since. */
  private readonly shown = new Set<string>();
  private readonly updates = new Map<string, Bundle>();
  private clearing = false;
  /** Set once the cell has exceeded the limits. All further output goes here. */
  private tail: OutputTail | undefined;

  /** A client rewrites every output that ever had a display's id, so ids are made unique to this run. */
  private readonly idPrefix = randomUUID();
  private readonly noteId = randomUUID();

  constructor(
    private readonly publish: (type: string, content: object) => void,
    private readonly count: number,
  ) {}

  add(event: CellEvent): void {
    if (this.tail && event.kind === 'clear') return;
    if (event.kind === 'clear') this.addClear(event);
    else if (event.kind === 'display' && event.id !== undefined && this.shown.has(event.id)) {
      this.updates.set(event.id, event.data);
    } else if (event.kind === 'stream' && !this.tail) {
      for (const text of event.text.match(chunks) ?? []) this.addOutput({ ...event, text });
    } else this.addOutput(event);
    this.timer ??= setTimeout(() => this.sendBatch(), batchMilliseconds);
  }

  /** Sends all that is held back: before a prompt, and when the cell ends. */
  flush(): void {
    if (this.tail) {
      const { characters, displays } = this.tail.dropped;
      const lost = [characters && counted(characters, 'character'), displays && counted(displays, 'display')];
      this.updates.set(this.noteId, overflowNote(`Left out here: ${lost.filter(Boolean).join(' and ') || 'nothing'}.`));
      for (const event of this.tail.take()) this.enqueue(event);
    }
    this.sendBatch(true);
  }

  private addClear(event: CellEvent): void {
    if (this.batch.at(-1)?.kind === 'clear') this.batch.pop();
    this.batch.push(event);
    this.shown.clear();
    this.cellBytes = 0;
    this.clearing = true;
  }

  private addOutput(event: CellEvent): void {
    if (this.tail) return this.tail.add(event);
    if (this.clearing) {
      // Drop what this batch would show and then clear at once, such as the skipped frames of an animation.
      this.batch = this.batch.slice(-1);
      this.updates.clear();
      this.messages.refund();
      this.streamBytes.refund();
      this.clearing = false;
    }
    const open = event.kind === 'stream' ? this.openStream(event) : undefined;
    if (!this.fitsLimits(event, !open)) {
      this.enqueue({ kind: 'display', id: this.noteId, data: overflowNote('Its end will follow when it stops.') });
      this.tail = new OutputTail();
      this.tail.add(event);
    } else if (open && event.kind === 'stream') open.text += event.text;
    else this.enqueue(event);
  }

  private enqueue(event: CellEvent): void {
    if (event.kind === 'display' && event.id !== undefined) this.shown.add(event.id);
    this.batch.push(event);
  }

  /** The queued stream message that this text can be appended to. */
  private openStream({ name }: StreamEvent): StreamEvent | undefined {
    const [last, before] = [this.batch.at(-1), this.batch.at(-2)];
    if (last?.kind !== 'stream') return undefined;
    if (last.name === name) return last;
    return this.batch.length > maxStreamSwitches && before?.kind === 'stream' && before.name === name
      ? before
      : undefined;
  }

  private fitsLimits(event: CellEvent, isNewMessage: boolean): boolean {
    const bytes = Buffer.byteLength(JSON.stringify(event.kind === 'stream' ? event.text : event));
    this.cellBytes += bytes;
    if (this.cellBytes > maxCellBytes) return false;
    if (isNewMessage && !this.messages.spend(1)) return false;
    return event.kind !== 'stream' || this.streamBytes.spend(bytes + (isNewMessage ? envelopeBytes : 0));
  }

  private sendBatch(everyUpdate = false): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const event of this.batch.splice(0)) this.send(event);
    for (const [id, data] of this.updates) {
      if (!everyUpdate && !this.messages.spend(1)) break;
      this.publish('update_display_data', this.displayContent(data, id));
      this.updates.delete(id);
    }
    this.messages.settle();
    this.streamBytes.settle();
    if (this.updates.size > 0) this.timer = setTimeout(() => this.sendBatch(), batchMilliseconds);
  }

  private send(event: CellEvent): void {
    switch (event.kind) {
      case 'stream':
        return this.publish('stream', { name: event.name, text: event.text });
      case 'clear':
        return this.publish('clear_output', { wait: event.wait });
      case 'result':
        return this.publish('execute_result', { execution_count: this.count, data: event.data, metadata: {} });
      case 'display': {
        const newest = event.id === undefined ? undefined : this.updates.get(event.id);
        if (event.id !== undefined) this.updates.delete(event.id);
        return this.publish('display_data', this.displayContent(newest ?? event.data, event.id));
      }
    }
  }

  private displayContent(data: Bundle, id: string | undefined): object {
    return { data, metadata: {}, transient: id === undefined ? {} : { display_id: `${this.idPrefix}-${id}` } };
  }
}

function overflowNote(detail: string): Bundle {
  return renderNote(`This cell has more output than a notebook can take. ${detail}`, 'warning');
}
