/** A token bucket: `burst` may be spent at once, and it fills again at `perSecond`. */
export class TokenBucket {
  private left: number;
  private refundable = 0;
  private checked = Date.now();

  constructor(
    private readonly burst: number,
    private readonly perSecond: number,
  ) {
    this.left = burst;
  }

  /** Takes `amount` tokens. Returns false, and takes none, if there are too few. */
  spend(amount: number): boolean {
    const now = Date.now();
    this.left = Math.min(this.burst, this.left + (Math.max(0, now - this.checked) / 1000) * this.perSecond);
    this.checked = now;
    if (amount > this.left) return false;
    this.left -= amount;
    this.refundable += amount;
    return true;
  }

  /** Makes what has been spent so far non-refundable. */
  settle(): void {
    this.refundable = 0;
  }

  /** Puts back what has been spent since the last `settle`. */
  refund(): void {
    this.left += this.refundable;
    this.settle();
  }
}
