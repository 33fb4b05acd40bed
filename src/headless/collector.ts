import { z } from 'zod';
import type { Output } from './notebook.js';

const display = z.object({
  data: z.record(z.string(), z.unknown()),
  metadata: z.looseObject({}).default({}),
  transient: z.object({ display_id: z.string().optional() }).nullish(),
});

const message = z.discriminatedUnion('type', [
  z.object({ type: z.literal('stream'), name: z.string(), text: z.string() }),
  z.object({ type: z.literal('error'), ename: z.string(), evalue: z.string(), traceback: z.array(z.string()) }),
  z.object({ type: z.literal('clear_output'), wait: z.boolean() }),
  display.extend({ type: z.enum(['display_data', 'update_display_data']) }),
  display.extend({ type: z.literal('execute_result'), execution_count: z.int().nullable() }),
]);

type Display = Extract<Output, { output_type: 'display_data' }>;

/** Builds one cell's outputs from its iopub messages, as a notebook's front end does. */
export class Collector {
  /** Displays whose content changed after `onOutput` saw them. */
  readonly updated = new Set<Output>();
  private readonly displays = new Map<string, Display>();
  private clearOnNext = false;

  constructor(
    private readonly outputs: Output[],
    private readonly onOutput: (output: Output) => void,
  ) {}

  /** Applies one iopub message. Messages that are not output are ignored. */
  accept(type: string, content: unknown): void {
    const parsed = message.safeParse(Object.assign({}, content, { type })).data;
    switch (parsed?.type) {
      case 'stream':
        return this.add({ output_type: 'stream', name: parsed.name, text: parsed.text });
      case 'error': {
        const { ename, evalue, traceback } = parsed;
        return this.add({ output_type: 'error', ename, evalue, traceback });
      }
      case 'execute_result': {
        const { data, metadata, execution_count } = parsed;
        return this.add({ output_type: 'execute_result', data, metadata, execution_count });
      }
      case 'display_data': {
        const output: Display = { output_type: 'display_data', data: parsed.data, metadata: parsed.metadata };
        this.add(output);
        if (parsed.transient?.display_id) this.displays.set(parsed.transient.display_id, output);
        return;
      }
      case 'update_display_data': {
        const output = this.displays.get(parsed.transient?.display_id ?? '');
        if (output) this.updated.add(Object.assign(output, { data: parsed.data, metadata: parsed.metadata }));
        return;
      }
      case 'clear_output':
        this.clearOnNext = true;
        if (!parsed.wait) this.clear();
    }
  }

  add(output: Output): void {
    this.onOutput(output);
    if (this.clearOnNext) this.clear();
    const last = this.outputs.at(-1);
    if (output.output_type === 'stream' && last?.output_type === 'stream' && last.name === output.name) {
      last.text += output.text;
    } else this.outputs.push(output);
  }

  private clear(): void {
    this.outputs.length = 0;
    this.displays.clear();
    this.updated.clear();
    this.clearOnNext = false;
  }
}
