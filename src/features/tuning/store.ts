// Saves and loads a sweep. Writes are atomic, so a kill leaves the previous save.
import { mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { Failure, usageError } from '../../base/failure.js';
import { cachePath } from '../../base/paths.js';
import { formatCsv } from './csv.js';
import { formatRecord, parseRecord, type SweepRecord } from './record.js';

/** The files that the user asked to save to, as absolute paths. */
interface SweepFiles {
  json?: string;
  csv?: string;
}

export class SweepStore {
  readonly path: string;
  private notBefore = 0;

  constructor(
    key: string,
    private readonly files: SweepFiles,
  ) {
    this.path = files.json ?? cachePath('sweeps', `${key}.json`);
  }

  /** Loads the saved sweep. Refuses a user's file that holds anything else, since saving would destroy it. */
  async load(): Promise<SweepRecord | undefined> {
    try {
      const text = new TextDecoder().decode(await readFile(this.path));
      return text.trim() ? parseRecord(text, this.path) : undefined;
    } catch (error) {
      if (!this.files.json || (error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw error instanceof Failure ? error : usageError(`${this.path} cannot be read`, (error as Error).message);
    }
  }

  async save(record: SweepRecord): Promise<void> {
    const started = performance.now();
    await write(this.path, formatRecord(record), this.files.json ? undefined : 0o700);
    if (this.files.csv) await write(this.files.csv, formatCsv(record));
    const ended = performance.now();
    this.notBefore = ended + 10 * (ended - started);
  }

  /** Saves unless that would take more than a tenth of the sweep's time. */
  async saveIfDue(record: SweepRecord): Promise<void> {
    if (performance.now() >= this.notBefore) await this.save(record);
  }
}

async function write(path: string, text: string, folderMode?: number): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: folderMode });
    await writeFileAtomic(path, text);
  } catch (error) {
    throw usageError(`${path} cannot be written`, (error as Error).message);
  }
}
