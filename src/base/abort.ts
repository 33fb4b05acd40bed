/** Waits for `work`, and calls `onAbort` if `signal` has aborted or does so meanwhile. */
export async function whileListening<T>(signal: AbortSignal, onAbort: () => void, work: Promise<T>): Promise<T> {
  signal.addEventListener('abort', onAbort);
  if (signal.aborted) onAbort();
  try {
    return await work;
  } finally {
    signal.removeEventListener('abort', onAbort);
  }
}
