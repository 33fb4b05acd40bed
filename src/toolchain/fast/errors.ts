/** The fast build cannot do this with certainty, or failed at it. The message says why; plain nvcc takes over. */
export class FastBuildUnsupported extends Error {}

/** The tools that may object to the user's code. */
export type CompilerStage = 'cudafe++' | 'cicc' | 'ptxas' | 'gcc' | 'ld';

/** A tool reported an error, which is most likely the user's. `said` is all that nvcc would have printed by then. */
export class StageFailed extends FastBuildUnsupported {
  constructor(
    readonly stage: CompilerStage,
    readonly stderr: string,
  ) {
    super(`${stage} failed: ${stderr.slice(0, 1000)}`);
  }
}

/** The result may be off because the library's function bodies were left out. A slice with them may do. */
export class BodiesNeeded extends FastBuildUnsupported {}
