// The reasons for which the fast build gives up, and how they are told from bugs.
import { Failure } from '../../base/failure.js';
import { logIgnored, reportBug } from '../../base/log.js';

/** The fast build cannot be sure of giving nvcc's result. The message says why, and plain nvcc takes over. */
export class FastBuildUnsupported extends Error {}

/** The tools that can report an error in the user's code. */
export type CompilerStage = 'cudafe++' | 'cicc' | 'ptxas' | 'gcc' | 'ld';

/** A stage reported an error, most likely in the user's code. `stderr` is all that nvcc would have printed by then. */
export class StageFailed extends FastBuildUnsupported {
  constructor(
    readonly stage: CompilerStage,
    readonly stderr: string,
  ) {
    super(`${stage} failed: ${stderr.slice(0, 1000)}`);
  }
}

/** A lean slice may have given a wrong result. The build is tried again with the library's function bodies. */
export class BodiesNeeded extends FastBuildUnsupported {}

/**
 * Makes a `catch` handler for work that a build can do without. It logs the expected errors: an unsupported unit, a
 * `Failure` and a failed system call, as on a full disk. Any other exception is a bug in icuda.
 */
export function reportError(during: string): (error: unknown) => void {
  return (error) => {
    const isSystemError = error instanceof Error && 'syscall' in error;
    if (isSystemError || error instanceof FastBuildUnsupported || error instanceof Failure) logIgnored(during)(error);
    else reportBug(during, error);
  };
}
