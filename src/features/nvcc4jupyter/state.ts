// What nvcc4jupyter remembers between cells.
import type { Notebook } from '../../session/notebook.js';

export interface PluginState {
  /** From `set_defaults`, by the name of the flag. */
  readonly defaults: Record<string, string>;
  /** The first generation's ./src, which is fixed when the extension loads. */
  sourceFolder?: string;
}

const create = (): PluginState => ({ defaults: {} });

export function pluginOf(notebook: Notebook): PluginState {
  return notebook.own(create);
}
