import type { Device } from '../device/device.js';
import { renderNote } from '../render/note.js';
import { formatSeconds } from '../render/units.js';
import { whileListening } from '../base/abort.js';
import type { CellRequest } from './evaluator.js';

const quietMilliseconds = 3000;

/** Waits for a device that may still be building its native parts. Says so if that is slow, and can be interrupted. */
export async function waitForDevice(device: Promise<Device>, cell: CellRequest): Promise<Device> {
  const say = (text: string) => cell.emit({ kind: 'display', id: 'setting-up', data: renderNote(text) });
  const started = performance.now();
  const timer = setTimeout(
    say,
    quietMilliseconds,
    'Setting up: icuda builds its native parts once, which can take a minute.',
  );
  const ready = await new Promise<Device>((resolve, reject) => {
    whileListening(cell.signal, () => reject(cell.signal.reason), device).then(resolve, reject);
  }).finally(() => clearTimeout(timer));
  const waited = performance.now() - started;
  if (waited > quietMilliseconds) say(`Set up in ${formatSeconds(waited / 1000)}.`);
  return ready;
}
