import type { SourceLine } from '../../base/failure.js';

interface Location {
  /** Innermost first: the line itself, then the lines that it was inlined into. */
  source: readonly SourceLine[];
  /** For an instruction that cannot be run, its name. */
  unsupported?: string;
}

/** Numbers source locations, so that a lowered instruction can refer to one by an integer. */
export class Locations {
  private readonly all: Location[] = [{ source: [] }];
  private readonly numbers = new Map<string, number>();

  /** The number of a line that was inlined at `caller`. Number 0 means no location. */
  line(line: SourceLine, caller: number): number {
    return this.intern(`${caller} ${line.line} ${line.file}`, () => ({ source: [line, ...this.at(caller).source] }));
  }

  unsupported(where: number, what: string): number {
    return this.intern(`${where} ! ${what}`, () => ({ ...this.at(where), unsupported: what }));
  }

  at(number: number): Location {
    return this.all[number] ?? { source: [] };
  }

  private intern(key: string, make: () => Location): number {
    const number = this.numbers.get(key) ?? this.all.push(make()) - 1;
    this.numbers.set(key, number);
    return number;
  }
}
