// The one place that wires icuda's parts together.
import { LocalDevices } from './device/devices.js';
import { access } from './features/access/index.js';
import { editor } from './features/editor/index.js';
import { listing } from './features/listing/index.js';
import { memory } from './features/memory/index.js';
import { notebook } from './features/notebook/index.js';
import { nvcc4jupyter } from './features/nvcc4jupyter/index.js';
import { oldCuda } from './features/old-cuda/index.js';
import { profile } from './features/profile/index.js';
import { python } from './features/python/index.js';
import { sanitize } from './features/sanitize/index.js';
import { shell } from './features/shell/index.js';
import { show } from './features/show/index.js';
import { tuning } from './features/tuning/index.js';
import type { Evaluator, OutputSink } from './session/evaluator.js';
import type { Feature } from './session/feature.js';
import type { SessionParts } from './session/open-notebook.js';
import { replayRecovery } from './session/recovery/replay.js';
import { startSession } from './session/session.js';
import { Builder } from './toolchain/builder.js';

/** %help lists magics in this order. A later feature's interceptors see a cell before an earlier one's. */
export const features: readonly Feature[] = [
  ...[notebook, memory, show, sanitize, listing, access, tuning, profile],
  ...[oldCuda, shell, python, nvcc4jupyter, editor],
];

export function realParts(output: OutputSink = { show() {} }): SessionParts {
  return {
    features,
    devices: new LocalDevices(features.flatMap(({ native }) => native ?? [])),
    createBuilder: ({ toolkit, libraryDirs }) => new Builder(toolkit, { libraryDirs }),
    recovery: replayRecovery,
    output,
  };
}

export function createSession(cwd = process.cwd(), output?: OutputSink): Evaluator {
  return startSession(realParts(output), cwd);
}
