// The names that the installed toolkit declares, read on first use.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { intrinsicNotes } from './built-ins.js';
import { readHeader } from './header.js';
import type { CodeSymbol } from './symbol.js';

/** What nvcc includes by itself. */
const coreHeaders = [
  ...['cuda_runtime_api', 'cuda_runtime', 'driver_types', 'driver_functions', 'texture_types', 'vector_types'],
  ...['vector_functions', 'device_atomic_functions', 'sm_20_intrinsics', 'sm_30_intrinsics', 'sm_32_intrinsics'],
  ...['sm_61_intrinsics', 'sm_20_atomic_functions', 'sm_32_atomic_functions', 'sm_60_atomic_functions'],
  ...['crt/math_functions', 'crt/device_functions', 'crt/device_double_functions', 'crt/sm_70_rt', 'crt/sm_80_rt'],
].map((name) => `${name}.h`);

/** Headers whose declarations are in another. */
const companions: Record<string, string> = { 'cublas_v2.h': 'cublas_api.h', 'curand_kernel.h': 'curand_uniform.h' };

export class ToolkitIndex {
  private readonly symbols = new Map<string, CodeSymbol>();
  private readonly read = new Set<string>();
  private reading = Promise.resolve();

  constructor(private readonly includeDirs: readonly string[]) {}

  /** The core's names, and those of each library header that was ever passed here. */
  async including(headers: readonly string[]): Promise<ReadonlyMap<string, CodeSymbol>> {
    const libraries = headers
      .filter((name) => /^cu\w*\.h$/.test(name))
      .flatMap((name) => [companions[name] ?? name, name]);
    for (const name of [...coreHeaders, ...libraries]) {
      // One at a time, so that the event loop turns between them.
      if (!this.read.has(name)) this.reading = this.reading.then(() => this.add(name));
      this.read.add(name);
    }
    await this.reading;
    return this.symbols;
  }

  private async add(header: string): Promise<void> {
    for (const folder of this.includeDirs) {
      const text = await readFile(join(folder, header), 'utf8').catch(() => undefined);
      if (text === undefined) continue;
      for (const symbol of readHeader(text)) this.merge(symbol);
      return;
    }
  }

  private merge(symbol: CodeSymbol): void {
    const known = this.symbols.get(symbol.name);
    // cuBLAS spells its functions as macros for versioned ones.
    const renamed = symbol.kind === 'macro' ? this.symbols.get(`${symbol.name}_v2`) : undefined;
    if (renamed) {
      const declarations = renamed.declarations.map((text) => text.replace(renamed.name, symbol.name));
      this.symbols.set(symbol.name, { ...renamed, name: symbol.name, declarations });
    } else if (!known || (known.kind === 'macro' && symbol.kind === 'function')) {
      const note = intrinsicNotes.find(([pattern]) => pattern.test(symbol.name))?.[1];
      this.symbols.set(symbol.name, note ? { ...symbol, describe: () => note } : symbol);
    } else if (known.kind === 'function' && symbol.kind === 'function') {
      known.describe ??= symbol.describe;
      // A declaration whose parameters have no names is another platform's copy of one that we have.
      const named = symbol.declarations.filter((text) => !/[(,] ?(float|double|int)( \*)?\)/.test(text));
      known.declarations = [...new Set([...known.declarations, ...named])];
    }
  }
}
