import { openNvml } from '../../../device/gpu/nvml.js';
import type { Notebook } from '../../../session/notebook.js';

const opening = () => ({ nvml: openNvml() });

export const nvmlOf = (notebook: Notebook) => notebook.own(opening).nvml;

/** A function that says what slows the notebook's GPU at the moment. */
export async function throttlingOf(notebook: Notebook): Promise<() => Promise<readonly string[]>> {
  const { gpu } = await notebook.device();
  const nvml = gpu && (await nvmlOf(notebook));
  return async () => (gpu && nvml ? nvml.throttling(gpu.uuid) : []);
}
