import type { CellEvent } from '../render/cell-event.js';

const keptCharacters = 10_000;
const keptStreams = 50;
const keptDisplays = 10;

/** Keeps the last outputs of a cell that exceeded the output limits, since they usually hold its results. */
export class OutputTail {
  private events: CellEvent[] = [];
  /** How much text and how many displays have been left out. */
  readonly dropped = { characters: 0, displays: 0 };

  add(event: CellEvent): void {
    const last = this.events.at(-1);
    const same = event.kind === 'display' && event.id !== undefined ? this.indexOfDisplay(event.id) : -1;
    if (same >= 0) this.events[same] = event;
    else if (event.kind === 'stream' && last?.kind === 'stream' && last.name === event.name) last.text += event.text;
    else this.events.push({ ...event });
    this.trim();
  }

  /** Returns the kept outputs, and empties the tail. */
  take(): CellEvent[] {
    return this.events.splice(0);
  }

  private indexOfDisplay(id: string): number {
    return this.events.findIndex((event) => event.kind === 'display' && event.id === id);
  }

  private trim(): void {
    const room = { characters: keptCharacters, streams: keptStreams, displays: keptDisplays };
    const keep = (event: CellEvent) => {
      if (event.kind !== 'stream') {
        if (room.displays-- > 0) return true;
        this.dropped.displays++;
        return false;
      }
      const text = lastLines(event.text, room.streams-- > 0 ? room.characters : 0);
      room.characters = text === event.text ? room.characters - text.length : 0;
      this.dropped.characters += event.text.length - text.length;
      event.text = text;
      return text !== '';
    };
    this.events = this.events.reverse().filter(keep).reverse();
  }
}

/** At most `length` characters from the end, starting at a line if they hold a whole one. */
function lastLines(text: string, length: number): string {
  if (text.length <= length) return text;
  const end = text.slice(text.length - length);
  return end.replace(/^[^\n]*\n(?!$)|^[\udc00-\udfff]/, '');
}
