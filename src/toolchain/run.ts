import { spawn } from 'node:child_process';
import { Failure } from '../base/failure.js';
import { log, logIgnored } from '../base/log.js';
import { signalGroup } from '../base/process-group.js';

export interface RunOptions {
  cwd?: string;
  /** Added to this process's environment. */
  env?: Readonly<Record<string, string>>;
  input?: string;
  /** How its standard output is read. */
  encoding?: BufferEncoding;
  signal?: AbortSignal;
}

export interface ToolResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** Runs a tool to its end. An abort kills the tool and all that it started, and rejects with the signal's reason. */
export function runTool(program: string, args: readonly string[], options: RunOptions = {}): Promise<ToolResult> {
  const { cwd, input, signal } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    log('command', { command: [program, ...args], cwd });
    const env = toolEnvironment(options.env);
    // A process group of its own lets one kill reach every child.
    const child = spawn(program, args, { cwd, env, detached: signal !== undefined });
    const output = { stdout: '', stderr: '' };
    const abort = () => {
      signalGroup(child.pid, 'SIGKILL');
      reject(signal?.reason);
    };
    signal?.addEventListener('abort', abort, { once: true });
    child.stdout.setEncoding(options.encoding ?? 'utf8').on('data', (text: string) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
    // A tool may end without reading its input; its status tells what went wrong.
    child.stdin.on('error', logIgnored(`writing to ${program}`));
    child.stdin.end(input);
    child.on('error', (error) => reject(new Failure('UsageError', `${program} could not be run: ${error.message}`)));
    child.on('close', (status, killedBy) => {
      signal?.removeEventListener('abort', abort);
      if (killedBy) output.stderr += `${program}: error: ended by ${killedBy}\n`;
      resolve({ ok: status === 0, ...output });
    });
  });
}

/** The environment for a tool. Its messages are parsed, so they must be in English. */
export function toolEnvironment(added: RunOptions['env']): NodeJS.ProcessEnv {
  return { ...process.env, LC_ALL: 'C', ...added };
}
