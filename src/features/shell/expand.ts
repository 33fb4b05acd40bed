import type { Environment } from '../../runtime/process.js';

/** Fills in `$NAME` and `${NAME}`. A name that is not set stays as typed, and so does text in single quotes. */
export function expandEnvironment(line: string, environment: Environment): string {
  return line.replace(/'[^']*'|\$(\w+)|\$\{(\w+)\}/g, (whole, bare?: string, braced?: string) => {
    const name = bare ?? braced ?? '';
    return Object.hasOwn(environment, name) ? (environment[name] ?? '') : whole;
  });
}
