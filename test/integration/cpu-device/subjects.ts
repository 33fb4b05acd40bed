// The programs whose output on a GPU is kept in recorded/, by name.
import { readdirSync, readFileSync } from 'node:fs';
import { instructionProgram, kernelProgram } from './random/generate.js';

const folder = new URL('programs/', import.meta.url);

export const subjects: Record<string, string> = {
  instructions: instructionProgram(),
  kernels: kernelProgram(Number(process.env.KERNELS ?? 20)),
  ...Object.fromEntries(
    readdirSync(folder).map((file) => [file.replace('.cu', ''), readFileSync(new URL(file, folder), 'utf8')]),
  ),
};

/** PTX alone, so that both devices run the same code. */
export const flags = ['-w', '-gencode', 'arch=compute_80,code=compute_80'];

export const recordingOf = (name: string) => new URL(`recorded/${name}.txt`, import.meta.url);
