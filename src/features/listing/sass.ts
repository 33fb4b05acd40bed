// Reads a kernel out of what `nvdisasm --print-code --print-line-info-inline` printed.
import type { SourceLine } from '../../base/failure.js';
import { withoutFolderIfMadeUp } from '../../toolchain/symbolize.js';
import type { Instruction } from './listing.js';

/** `name` is mangled. The functions that the kernel calls follow it in its own section. */
export function sassInstructions(disassembly: string, name: string): Instruction[] {
  const section = disassembly.split(/^\s*\.section\s+/m).find((text) => text.startsWith(`.text.${name},`)) ?? '';
  const instructions: Instruction[] = [];
  let source: SourceLine[] = [];
  let isChainOpen = false;

  for (const row of section.replaceAll(`$${name}$`, '').split('\n')) {
    const [, file, line] = /^\s*\/\/## File "(.*?)", line (\d+)/.exec(row) ?? [];
    const instruction = /^\s*\/\*[\da-f]+\*\/\s*(.*?)\s*;/.exec(row)?.[1];
    const label = /^([\w.$]+:)\s*$/.exec(row)?.[1];
    if (file !== undefined)
      source = [...(isChainOpen ? source : []), { file: withoutFolderIfMadeUp(file), line: Number(line) }];
    else if (instruction) instructions.push({ text: instruction.replace(/\s+/g, ' '), source, isLabel: false });
    else if (label && !label.endsWith(`${name}:`)) instructions.push({ text: label, source, isLabel: true });
    isChainOpen = file !== undefined && row.includes(' inlined at ');
  }
  return withoutPadding(instructions);
}

/** Code ends with a branch to itself and then NOPs, none of which ever runs. */
function withoutPadding(instructions: Instruction[]): Instruction[] {
  const last = instructions.findLastIndex(({ text, isLabel }) => !isLabel && text !== 'NOP');
  const loopsOnItself = instructions[last]?.text === `BRA \`(${instructions[last - 1]?.text.slice(0, -1)})`;
  return instructions.slice(0, loopsOnItself ? last - 1 : last + 1);
}
