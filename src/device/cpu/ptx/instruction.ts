import { type Operand, parseOperands } from './body.js';
import { isTypeName, type PtxType, typeNamed, UnsupportedPtx } from './types.js';

/**
 * An instruction while it is being lowered. Each modifier must be taken by code that honours it: one that is left
 * over makes the instruction unsupported, where ignoring it could give a wrong answer.
 */
export class Instruction {
  readonly opcode: string;
  readonly operands: Operand[];
  readonly types: PtxType[];
  private modifiers: string[];

  constructor(mnemonic: string, operands: string) {
    const [opcode = '', ...words] = mnemonic.split('.');
    this.opcode = opcode;
    this.operands = parseOperands(operands);
    this.types = words.filter(isTypeName).map(typeNamed);
    this.modifiers = words.filter((word) => !isTypeName(word));
  }

  type(index = 0): PtxType {
    return required(this.types[index]);
  }

  operand(index: number): Operand {
    return required(this.operands[index]);
  }

  /** The items of a bracketed operand, or the operand itself. */
  items(index: number): Operand[] {
    const operand = this.operand(index);
    return 'items' in operand ? operand.items : [operand];
  }

  has(name: string): boolean {
    return this.modifiers.includes(name);
  }

  /** Takes the first modifier that is one of these. */
  take<Name extends string>(...names: readonly Name[]): Name | undefined {
    const at = this.modifiers.findIndex((word) => names.some((name) => name === word));
    const [taken] = at < 0 ? [] : this.modifiers.splice(at, 1);
    return names.find((name) => name === taken);
  }

  expect<Name extends string>(...names: readonly Name[]): Name {
    return required(this.take(...names));
  }

  /** Takes every modifier that matches. */
  takeAll(pattern: RegExp): string[] {
    const taken = this.modifiers.filter((word) => pattern.test(word));
    this.modifiers = this.modifiers.filter((word) => !pattern.test(word));
    return taken;
  }

  get understood(): boolean {
    return this.modifiers.length === 0;
  }
}

export function required<T>(value: T | undefined): T {
  if (value === undefined) throw new UnsupportedPtx();
  return value;
}
