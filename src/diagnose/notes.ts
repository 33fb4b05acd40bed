// Notes on code that works but may mislead.
import type { Place } from '../base/failure.js';
import { counted, formatSeconds } from '../render/units.js';
import { kernelName } from '../language/signatures.js';
import type { Launch } from './process-state.js';
import type { Timings } from './timings.js';
import { at, launchName, lineOf, volume } from './wording.js';

const watchdogSeconds = 2;
const longKernelSeconds = 0.05;

export function clockNote(launch: Launch, place: Place): string {
  return (
    `The clock is read in ${lineOf(place)}, with no wait for ${launchName(launch)}, launched${at(launch.place, place) || ' before'}. ` +
    'A launch returns at once, so this times only the launch: call cudaDeviceSynchronize() first, or time with events.'
  );
}

export function latePrintNote(launch: Launch): string {
  return (
    `The program ended without waiting for ${launchName(launch)}, launched${at(launch.place) || ' last'}. ` +
    'Outside a notebook, what kernels print may then be lost: call cudaDeviceSynchronize() before the end.'
  );
}

/** Notes on long kernels that use too few blocks or risk the display's watchdog. They apply only to a real GPU. */
export function speedNotes({ rows, limits }: Timings, hasWatchdog: boolean): string[] {
  return rows.flatMap(({ name, kernel }) => {
    if (!kernel || kernel.longestSeconds < longKernelSeconds) return [];
    const ran = `${kernelName(name)} ran for ${formatSeconds(kernel.longestSeconds)}`;
    const blocks = volume(kernel.grid);
    const small =
      limits &&
      blocks * 2 <= limits.multiprocessors &&
      `${ran} as ${counted(blocks, 'block')}, so at least ${limits.multiprocessors - blocks} of the GPU's ${limits.multiprocessors} multiprocessors had none of it to do. Spread the work over more blocks.`;
    const slow =
      kernel.longestSeconds >= watchdogSeconds &&
      `${ran}. ${hasWatchdog ? 'This GPU drives a display, and its' : 'On a GPU that drives a display, a'} watchdog ends a kernel after about ${watchdogSeconds} s, with cudaErrorLaunchTimeout or an unspecified launch failure. Make it faster, or split it into several launches.`;
    return [small, slow].filter((note) => typeof note === 'string');
  });
}
