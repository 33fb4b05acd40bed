// Everything that a cell had the GPU do, and its NVTX ranges, each with its time.
import type { Fields, MessageHandlers } from '../../runtime/protocol/message.js';

/** What makes a process keep a timeline. NVTX looks for its tool by this name. */
export const timelineEnvironment = { ICUDA_TIMELINE: 'on', NVTX_INJECTION64_PATH: 'libicuda.so' };

export type Timeline = Fields<'cuda.timeline'>;
export type Span = Timeline['spans'][number];

/** `timeline` is filled when `handlers` get its message. */
export function recordTimeline(): { timeline: Timeline; handlers: MessageHandlers } {
  const all: Timeline = { spans: [], omitted: 0, omittedSeconds: 0 };
  return {
    timeline: all,
    handlers: { 'cuda.timeline': ({ fields }) => void Object.assign(all, fields) },
  };
}

/** How long at least one of these was under way. */
export function busySeconds(spans: readonly Span[]): number {
  let [total, reached] = [0, -Infinity];
  for (const { start, seconds } of spans.toSorted((a, b) => (a.start ?? 0) - (b.start ?? 0))) {
    total += start === undefined ? seconds : Math.max(0, start + seconds - Math.max(start, reached));
    if (start !== undefined) reached = Math.max(reached, start + seconds);
  }
  return total;
}
