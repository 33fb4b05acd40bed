import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { packagePath } from '../../src/base/paths.js';

export interface CommandOptions {
  cwd?: string;
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv;
  input?: string;
}

/** Starts a program. `done` holds all that it printed, and `printed` waits for a pattern in that. */
export function start(program: string, args: readonly string[], { cwd, env, input }: CommandOptions = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  child.stdin.on('error', () => {}).end(input);
  const text = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (more: string) => (text.stdout += more));
  child.stderr.setEncoding('utf8').on('data', (more: string) => (text.stderr += more));
  const done = once(child, 'close').then(() => ({ status: child.exitCode, ...text }));

  const printed = (pattern: RegExp) =>
    new Promise<RegExpExecArray>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(text.stdout) ?? pattern.exec(text.stderr);
        if (match) resolve(match);
      };
      child.stdout.on('data', look);
      child.stderr.on('data', look);
      look();
      void done.then(() => reject(new Error(`${program} ended without printing ${pattern}:\n${text.stderr}`)));
    });
  const stop = () => {
    child.kill();
    return done;
  };
  return { child, done, printed, stop };
}

export function startIcuda(args: readonly string[], options?: CommandOptions) {
  return start(process.execPath, [packagePath('dist/cli/main.js'), ...args], options);
}

export function icuda(args: readonly string[], options?: CommandOptions) {
  return startIcuda(args, options).done;
}
