/** How long an interrupt waits for the code to come back, which saves a recovery of the notebook. */
const graceMilliseconds = 400;

/** Ends a run that hangs, or that does not stop by itself soon after an interrupt. */
export class Guard {
  hasExpired = false;
  private readonly controller = new AbortController();
  private limit: NodeJS.Timeout | undefined;
  private grace: NodeJS.Timeout | undefined;
  private readonly onInterrupt = () => {
    this.grace = setTimeout(() => this.controller.abort(), graceMilliseconds);
  };

  constructor(
    private readonly interrupt: AbortSignal,
    private readonly seconds: number | undefined,
  ) {
    if (interrupt.aborted) this.onInterrupt();
    else interrupt.addEventListener('abort', this.onInterrupt);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  arm(): void {
    if (this.seconds === undefined) return;
    this.limit = setTimeout(() => {
      this.hasExpired = true;
      this.controller.abort();
    }, this.seconds * 1000);
  }

  disarm(): void {
    clearTimeout(this.limit);
  }

  dispose(): void {
    this.disarm();
    clearTimeout(this.grace);
    this.interrupt.removeEventListener('abort', this.onInterrupt);
  }
}
