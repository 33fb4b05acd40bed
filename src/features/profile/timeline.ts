// Everything that a cell had the GPU do, and its NVTX ranges, each with its time.
import { z } from 'zod';
import type { MessageHandlers } from '../../runtime/protocol/message.js';

/** What makes a process keep a timeline. NVTX looks for its tool by this name. */
export const timelineEnvironment = { ICUDA_TIMELINE: 'on', NVTX_INJECTION64_PATH: 'libicuda.so' };

const span = z.object({
  kind: z.enum(['kernel', 'transfer', 'range']),
  name: z.string(),
  /** A stream, or for a range its thread. */
  lane: z.number(),
  /** Seconds since the cell began. Absent where there is no CUPTI to tell. */
  start: z.number().optional(),
  seconds: z.number(),
});
export type Span = z.infer<typeof span>;

const timeline = z.object({ spans: z.array(span), omitted: z.number(), omittedSeconds: z.number() });
/** Past a limit, spans are only counted, and the device's time in them summed. */
export type Timeline = z.infer<typeof timeline>;

/** `timeline` is filled as `handlers` hear of it. */
export function recordTimeline(): { timeline: Timeline; handlers: MessageHandlers } {
  const all: Timeline = { spans: [], omitted: 0, omittedSeconds: 0 };
  return {
    timeline: all,
    handlers: { 'watch.timeline': ({ fields }) => void Object.assign(all, timeline.parse(fields)) },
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
