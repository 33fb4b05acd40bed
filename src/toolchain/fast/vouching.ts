// Users see only messages that nvcc would give too.
import { parseMessages } from '../messages.js';
import type { CompilerMessage } from '../types.js';
import type { Prepared } from './prepared.js';
import { type Judge, Refusal, type Rejection, TooLean } from './refusal.js';

const fileName = (path = '') => path.split('/').at(-1) ?? '';

function isInGeneratedCode({ source, notes }: CompilerMessage): boolean {
  const lines = [source, ...notes.map((note) => note.source)];
  return lines.some((line) => /^(icuda_support|icuda_unit\.own\.h)$/.test(fileName(line?.file)));
}

export function vouchForWarnings(messages: readonly CompilerMessage[], prepared: Prepared, isLean: boolean): void {
  for (const message of messages) {
    const { text, source } = message;
    if (isLean && /^function .* never referenced/.test(text)) throw new TooLean('only the library may call a function');
    if (isLean && source && prepared.fileNames.has(fileName(source.file)))
      throw new TooLean(`a warning in a header: ${text}`);
    if (isInGeneratedCode(message)) throw new Refusal(`a warning in generated code: ${text}`);
  }
}

/** A tool that was killed, or met a full disk, blames neither a line nor a function. */
function blamesCode(judge: Judge, { severity, source, text }: CompilerMessage): boolean {
  if (severity !== 'error') return false;
  if (judge === 'ptxas') return /\b(function|instruction|feature|modifier|symbol|syntax)\b/i.test(text);
  return judge === 'ld' ? text.startsWith('undefined reference') : source !== undefined;
}

/** The messages of a rejection that was met with the headers whole. Throws it if they may not be nvcc's. */
export function vouchForErrors(rejection: Rejection, cwd: string): CompilerMessage[] {
  const messages = parseMessages(rejection.said, { cwd, failed: false });
  if (messages.some(isInGeneratedCode) || !messages.some((it) => blamesCode(rejection.judge, it))) throw rejection;
  return messages;
}
