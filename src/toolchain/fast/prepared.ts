// A prepared prelude, as a build uses it.
import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import { cachePath } from '../../base/paths.js';
import { toolIdentity } from '../identity.js';
import { digest, stampsHold } from '../stamps.js';
import { readRecord, touch, withLock } from '../store.js';
import type { Toolkit } from '../types.js';
import type { HeaderIndex } from './header-index.js';
import type { Prelude } from './prelude.js';
import { entryFiles, type Order, prepare, type Seal, type Summary } from './prepare.js';
import type { Recipe } from './recipe.js';
import { Refusal } from './refusal.js';
import { Slicer } from './slicer.js';

/** To be raised whenever what is prepared, or how it is used, changes. */
const format = 3;
/** A missing header may get installed, so a failure is believed only this long. */
const failureMilliseconds = 3_600_000;

export function orderFor(toolkit: Toolkit, recipe: Recipe, { lines, macroFlags }: Prelude): Order {
  const { preprocessHost, preprocessDevice, separateHost, hostDriver } = recipe;
  const key = [
    format,
    toolIdentity(toolkit),
    preprocessHost,
    preprocessDevice,
    separateHost,
    hostDriver,
    lines,
    macroFlags,
  ];
  return { entry: cachePath('headers', digest(JSON.stringify(key))), recipe, lines, macroFlags };
}

/** The entry's seal, if it is whole and up to date, or if preparing it has just failed. */
export function readSeal(entry: string): Seal | undefined {
  const seal = readRecord<Seal>(join(entry, entryFiles.seal));
  if (seal?.failure) return Date.now() - seal.failure.time < failureMilliseconds ? seal : undefined;
  return seal && stampsHold(seal.stamps) ? seal : undefined;
}

export function ensurePrepared(order: Order): Promise<void> {
  return withLock(basename(order.entry), async () => {
    if (!readSeal(order.entry)) await prepare(order);
  });
}

export class Prepared {
  /** Differs if the entry has been prepared anew. */
  readonly id = randomUUID();
  readonly noticedWords: ReadonlySet<string>;
  /** The parts of its headers' paths. A file of the user's with such a name might be found in a header's place. */
  readonly fileNames: ReadonlySet<string>;
  private readonly slicers: Partial<Record<'host' | 'device', Slicer>> = {};

  private constructor(
    private readonly entry: string,
    private readonly seal: Seal,
    readonly summary: Summary,
  ) {
    this.noticedWords = new Set(summary.noticedWords);
    this.fileNames = new Set(summary.inputs.flatMap((path) => path.split('/')));
  }

  static load(entry: string): Prepared | undefined {
    const seal = readSeal(entry);
    const summary = seal && !seal.failure && readRecord<Summary>(join(entry, entryFiles.summary));
    return seal && summary ? new Prepared(entry, seal, summary) : undefined;
  }

  isCurrent(): boolean {
    touch(this.entry);
    return stampsHold(this.seal.stamps);
  }

  path(file: keyof typeof entryFiles): string {
    return join(this.entry, entryFiles[file]);
  }

  slicer(side: 'host' | 'device'): Slicer {
    const known = this.slicers[side];
    if (known) return known;
    const index = readRecord<HeaderIndex>(this.path(`${side}Index`));
    if (!index) throw new Refusal('the prepared headers are damaged');
    return (this.slicers[side] = new Slicer(index));
  }
}
