// Reads a kernel out of PTX that was compiled with line information.
import type { SourceLine } from '../../base/failure.js';
import { withoutFolderIfMadeUp } from '../../toolchain/symbolize.js';
import type { Instruction } from './listing.js';

/** The kernel's instructions, and then those of the functions that it calls. `name` is mangled. */
export function ptxInstructions(ptx: string, name: string): Instruction[] {
  const files = new Map(
    [...ptx.matchAll(/^\s*\.file\s+(\d+)\s+"(.*?)"/gm)].map(([, id, file = '']) => [id, withoutFolderIfMadeUp(file)]),
  );
  const definition = /^(?:\.\w+ )?\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)[^;{]*^\{$([^]*?)^\}$/gm;
  const bodies = new Map([...ptx.matchAll(definition)].map(([, id = '', body = '']) => [id, body]));

  const instructions: Instruction[] = [];
  const reached = new Set([name]);
  for (const id of reached) {
    const body = bodies.get(id) ?? '';
    if (id !== name) instructions.push({ text: `${id}:`, source: [], isLabel: true });
    instructions.push(...readBody(body, files));
    for (const [word] of body.matchAll(/[\w$]+/g)) if (bodies.has(word)) reached.add(word);
  }
  return instructions.map((one) => ({ ...one, text: one.text.replaceAll(`${name}_param_`, 'param_') }));
}

function readBody(body: string, files: ReadonlyMap<string | undefined, string>): Instruction[] {
  const instructions: Instruction[] = [];
  /** The inlining chain of each `.loc` seen so far, which a later `inlined_at` refers to. */
  const chains = new Map<string, SourceLine[]>();
  let source: SourceLine[] = [];
  const parts = /^\s*\.loc\s+((\d+) (\d+) \d+)(?:.*inlined_at ((\d+) (\d+) \d+))?.*|^\s*([\w$]+:)|[^\s{}][^;]*;/gm;

  for (const [text, place, file, line, caller, callerFile, callerLine, label] of body
    .replace(/\/\/.*/g, '')
    .matchAll(parts)) {
    if (place) {
      const outer = caller
        ? (chains.get(caller) ?? [{ file: files.get(callerFile) ?? '', line: Number(callerLine) }])
        : [];
      // Line 0 is code that belongs to no line.
      if (line !== '0') source = [{ file: files.get(file) ?? '', line: Number(line) }, ...outer];
      chains.set(place, source);
    } else if (label) {
      if (!/^\$L__(tmp|func_)/.test(label)) instructions.push({ text: label, source, isLabel: true });
    } else if (!text.startsWith('.')) {
      instructions.push({ text: text.replace(/\s+/g, ' ').replace(/ ?;$/, ''), source, isLabel: false });
    }
  }
  return instructions;
}
