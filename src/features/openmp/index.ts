// Turns OpenMP on for the code that asks for it. nvcc alone ignores the pragmas, and a serial loop then passes for parallel.
import type { Feature } from '../../session/feature.js';
import { withIncludedFiles } from '../../toolchain/included-files.js';

const usesOpenMp = /#\s*pragma\s+omp\b|\bomp_(?:get|set)_\w+\s*\(/;
const note = 'OpenMP is on for this cell, since it uses it. Elsewhere, give nvcc -Xcompiler -fopenmp.';

export const openMp: Feature = {
  adaptSource(text, folders) {
    const isUsed = usesOpenMp.test(withIncludedFiles(text, folders).code);
    return isUsed ? { flags: ['-Xcompiler', '-fopenmp'], notes: [note] } : { flags: [], notes: [] };
  },
};
