// Warp-level operations. See native/operations/collective.cpp.
import { type Instruction, required } from '../ptx/instruction.js';
import type { Value } from './builder.js';
import type { Register } from './code.js';
import type { Context, Lowerers } from './context.js';
import { signOf } from './integer.js';

/** The operation that reads the offers must come straight after. */
export function meet(members: Value, offer: Register, code: Context): void {
  code.emit(`meet.${offer.width}`, [members, offer]);
}

/** The value, and whether its lane was in range. */
export function shuffle(kind: string, members: Value, offer: Register, inputs: [Value, Value], code: Context) {
  const outputs: [Register, Register] = [code.temporary(32), code.temporary(1)];
  meet(members, offer, code);
  code.emit(`shuffle.${kind}`, inputs, { outputs });
  return outputs;
}

function takeMembers(instruction: Instruction, code: Context): Register {
  instruction.expect('sync');
  return code.read(required(instruction.operands.at(-1)), 'b32');
}

function writeAll(instruction: Instruction, values: Register[], code: Context): void {
  instruction.items(0).forEach((target, i) => code.write(target, required(values[i])));
}

export const warpLowerers: Lowerers = {
  activemask: (instruction, code) => code.result(instruction, code.compute('activemask', 32, [], { pure: false })),

  shfl(instruction, code) {
    const [offer, lane, control] = code.sources(instruction);
    const kind = instruction.expect('up', 'down', 'bfly', 'idx');
    writeAll(instruction, shuffle(kind, takeMembers(instruction, code), offer, [lane, control], code), code);
  },

  vote(instruction, code) {
    const members = takeMembers(instruction, code);
    const vote = code.read(instruction.operand(1), 'pred');
    const lanesThatSay = (answer: boolean) => {
      meet(members, code.select(vote, Number(answer), Number(!answer)), code);
      return code.compute('ballot', 32, [], { pure: false });
    };
    const outcomes = {
      ballot: () => lanesThatSay(true),
      any: () => code.isNotZero(lanesThatSay(true)),
      all: () => code.isZero(lanesThatSay(false)),
      uni: () => code.or(code.isZero(lanesThatSay(true)), code.isZero(lanesThatSay(false))),
    };
    code.result(instruction, outcomes[instruction.expect('ballot', 'any', 'all', 'uni')]());
  },

  match(instruction, code) {
    const offer = code.read(instruction.operand(1), instruction.type());
    const [same, unanimous] = [code.temporary(32), code.temporary(1)];
    meet(takeMembers(instruction, code), offer, code);
    code.emit(`match.${offer.width}`, [], { outputs: [same, unanimous] });
    const lanes = instruction.expect('any', 'all') === 'any' ? same : code.select(unanimous, same, 0);
    writeAll(instruction, [lanes, unanimous], code);
  },

  redux(instruction, code) {
    const type = instruction.type();
    const reduction = type.kind === 'float' ? undefined : instruction.take('add', 'min', 'max', 'and', 'or', 'xor');
    const suffix = reduction === 'min' || reduction === 'max' ? `.${signOf(type)}32` : '';
    meet(takeMembers(instruction, code), code.read(instruction.operand(1), type), code);
    code.result(instruction, code.compute(`reduce.${required(reduction)}${suffix}`, 32, [], { pure: false }));
  },
};
