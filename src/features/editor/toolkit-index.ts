// The names that the installed toolkit declares, read on first use.
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { toolkitHeader } from '../../toolchain/find.js';
import { intrinsicNotes } from './built-ins.js';
import { readHeader } from './header.js';
import type { CodeSymbol } from './symbol.js';

/** The headers that nvcc includes implicitly. */
const coreHeaders = [
  ...['cuda_runtime_api', 'cuda_runtime', 'driver_types', 'driver_functions', 'texture_types', 'vector_types'],
  ...['vector_functions', 'device_atomic_functions', 'sm_20_intrinsics', 'sm_30_intrinsics', 'sm_32_intrinsics'],
  ...['sm_61_intrinsics', 'sm_20_atomic_functions', 'sm_32_atomic_functions', 'sm_60_atomic_functions'],
  ...['crt/math_functions', 'crt/device_functions', 'crt/device_double_functions', 'crt/sm_70_rt', 'crt/sm_80_rt'],
].map((name) => `${name}.h`);

/** Headers whose declarations really lie in another header. */
const declaringHeaders: Record<string, string> = {
  'cublas_v2.h': 'cublas_api.h',
  'curand_kernel.h': 'curand_uniform.h',
};

export class ToolkitIndex {
  private readonly symbols = new Map<string, CodeSymbol>();
  private readonly read = new Set<string>();
  /** Headers are read one at a time, so that the event loop turns between them and they merge in order. */
  private readonly enqueue = pLimit(1);

  constructor(readonly includeDirs: readonly string[]) {}

  /** Returns the symbols of the core headers, and of every library header passed here so far. */
  async including(headers: readonly string[]): Promise<ReadonlyMap<string, CodeSymbol>> {
    const libraries = headers
      .filter((name) => /^cu\w*\.h$/.test(name))
      .flatMap((name) => [declaringHeaders[name] ?? name, name]);
    await this.enqueue.map([...coreHeaders, ...libraries], (name) => this.add(name));
    return this.symbols;
  }

  private async add(header: string): Promise<void> {
    if (this.read.has(header)) return;
    this.read.add(header);
    await setImmediate();
    for (const symbol of readHeader(toolkitHeader(this, header))) this.merge(symbol);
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
      // Skip declarations with unnamed parameters: they are another platform's copy of one that we have.
      const named = symbol.declarations.filter((text) => !/[(,] ?(float|double|int)( \*)?\)/.test(text));
      known.declarations = [...new Set([...known.declarations, ...named])];
    }
  }
}
