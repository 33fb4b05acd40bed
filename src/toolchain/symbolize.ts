import { basename } from 'node:path';
import type { SourceLine } from '../base/failure.js';
import { runTool } from './run.js';
import type { Toolkit } from './types.js';

export interface Frame {
  library: string;
  /** The offset in the library. For a return address pass one less, which lies within the call. */
  offset: bigint;
}

/** The source lines of each frame, innermost inlined call first; none where the library has no line table. */
export async function symbolize(toolkit: Toolkit, frames: readonly Frame[]): Promise<SourceLine[][]> {
  const addr2line = toolkit.tool('addr2line');
  const lines = new Map<Frame, SourceLine[]>();
  const readLibrary = async (program: string, library: string) => {
    const own = frames.filter((frame) => frame.library === library);
    const input = own.map(({ offset }) => `0x${offset.toString(16)}\n`).join('');
    const { stdout } = await runTool(program, ['--addresses', '--inlines', '--exe', library], { input });
    const answers = stdout.split(/^0x[0-9a-f]+\n/m).slice(1);
    own.forEach((frame, index) => lines.set(frame, parseAnswer(answers[index] ?? '')));
  };
  const libraries = new Set(frames.map(({ library }) => library));
  if (addr2line) await Promise.all([...libraries].map((library) => readLibrary(addr2line, library)));
  return frames.map((frame) => lines.get(frame) ?? []);
}

function parseAnswer(answer: string): SourceLine[] {
  return [...answer.matchAll(/^(.+):([1-9]\d*)(?: \(discriminator \d+\))?$/gm)]
    .filter(([, file]) => file !== '??')
    .map(([, file = '', line]) => ({ file: withoutFolderIfMadeUp(file), line: Number(line) }));
}

/** Removes the compiler's working folder, which debug information puts before a cell's file name. */
export function withoutFolderIfMadeUp(file: string): string {
  return /(^|\/)cell_\w+$/.test(file) ? basename(file) : file;
}
