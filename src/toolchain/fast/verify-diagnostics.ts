// Checks that the fast build's errors and warnings are those that nvcc would give. Users see no others.
import { basename } from 'node:path';
import { parseMessages } from '../messages.js';
import type { CompilerMessage } from '../types.js';
import type { PreparedPrelude } from './prepared.js';
import { type CompilerStage, FastBuildUnsupported, type StageFailed, BodiesNeeded } from './errors.js';

function isInGeneratedCode({ source, notes }: CompilerMessage): boolean {
  const lines = [source, ...notes.map((note) => note.source)];
  return lines.some((line) => /^(icuda_support|icuda_unit\.own\.h)$/.test(basename(line?.file ?? '')));
}

export function verifyWarnings(messages: readonly CompilerMessage[], prepared: PreparedPrelude, isLean: boolean): void {
  for (const message of messages) {
    const { text, source } = message;
    if (isLean && /^function .* never referenced/.test(text))
      throw new BodiesNeeded('only the library may call a function');
    if (isLean && source && prepared.fileNames.has(basename(source.file)))
      throw new BodiesNeeded(`a warning in a header: ${text}`);
    if (isInGeneratedCode(message)) throw new FastBuildUnsupported(`a warning in generated code: ${text}`);
  }
}

/** Whether an error is about the code. One from a killed tool or a full disk names neither a line nor a function. */
function blamesCode(stage: CompilerStage, { severity, source, text }: CompilerMessage): boolean {
  if (severity !== 'error') return false;
  if (stage === 'ptxas') return /\b(function|instruction|feature|modifier|symbol|syntax)\b/i.test(text);
  return stage === 'ld' ? text.startsWith('undefined reference') : source !== undefined;
}

/** The messages of a stage that failed on the whole headers. Rethrows the failure if they may not be nvcc's. */
export function verifyErrors(failure: StageFailed, cwd: string): CompilerMessage[] {
  const messages = parseMessages(failure.stderr, { cwd, failed: false });
  if (messages.some(isInGeneratedCode) || !messages.some((it) => blamesCode(failure.stage, it))) throw failure;
  return messages;
}
