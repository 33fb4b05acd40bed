/** The fast build cannot do this with certainty, or failed at it. The message says why; plain nvcc takes over. */
export class Refusal extends Error {}

/** The tools that may object to the user's code. */
export type Judge = 'cudafe++' | 'cicc' | 'ptxas' | 'gcc' | 'ld';

/** A tool reported an error, which is most likely the user's. `said` is all that nvcc would have printed by then. */
export class Rejection extends Refusal {
  constructor(
    readonly judge: Judge,
    readonly said: string,
  ) {
    super(`${judge} failed: ${said.slice(0, 1000)}`);
  }
}

/** The result may be off because the library's function bodies were left out. A slice with them may do. */
export class TooLean extends Refusal {}
