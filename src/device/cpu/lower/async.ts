// `cp.async`, which completes at once on the CPU device, and `mbarrier`.
import { UnsupportedPtx } from '../ptx/types.js';
import { advance, dropHints, emitAccess, load, readAddress, store, takeSpace } from './address.js';
import type { Register } from './code.js';
import type { Lowerers } from './context.js';

/** The layout of an mbarrier, as in `arrive` in native/cpu-device/operations/atomic.cpp. */
const pendingBits = 0xffffff;
const phaseBit = 63;

export const asyncLowerers: Lowerers = {
  cp(instruction, code) {
    instruction.expect('async');
    if (instruction.take('commit_group', 'wait_group', 'wait_all')) return;
    if (instruction.take('mbarrier')) {
      instruction.expect('arrive');
      const barrier = readAddress(instruction.operand(0), takeSpace(instruction), code);
      // Without `.noinc` the copy adds an arrival of its own, which it has already made.
      const inputs = [code.constant(64, instruction.take('noinc') ? 1 : 0), code.constant(64, 0)];
      return emitAccess('atomic.arrive', barrier, { inputs, outputs: [code.temporary(64)], strong: true }, code);
    }

    const hinted = instruction.has('L2::cache_hint');
    dropHints(instruction);
    const to = readAddress(instruction.operand(0), takeSpace(instruction), code);
    const from = readAddress(instruction.operand(1), instruction.expect('global'), code);
    const bytes = Number(code.read(instruction.operand(2), 'u32').value);
    const copyAll = () => store(to, 32, load(from, 32, bytes / 4, code), code);
    const limit = instruction.operands.slice(3, hinted ? -1 : undefined)[0];
    if (!limit) return copyAll();

    // The operand is src-size (read that many bytes and zero the rest), or the ignore-src predicate (read none).
    const given = limit.kind === 'number' ? code.read(limit, 'u32') : code.named(limit);
    if (given.value === BigInt(bytes)) return copyAll();
    const wanted = given.width === 1 ? code.select(given, 0, bytes) : given;
    code.when(code.test('less.u', wanted, bytes, true), copyAll);
    code.when(code.test('less.u', wanted, bytes), () => {
      store(to, 32, Array<Register>(bytes / 4).fill(code.constant(32, 0)), code);
      for (let byte = 0; byte < bytes; byte++) {
        const copyByte = () => store(advance(to, byte), 8, load(advance(from, byte), 8, 1, code), code);
        code.when(code.test('less.u', wanted, byte + 1, true), copyByte);
      }
    });
  },

  mbarrier(instruction, code) {
    const action = instruction.expect('init', 'inval', 'arrive', 'arrive_drop', 'test_wait', 'pending_count');
    instruction.takeAll(/^(noComplete|release|acquire|cta)$/);
    const space = takeSpace(instruction);
    const barrier = (index: number) => readAddress(instruction.operand(index), space, code);
    const count = (index: number) => code.read(instruction.operands[index] ?? { kind: 'number', text: '1' }, 'u32');

    if (action === 'init') {
      store(barrier(0), 64, [code.join(count(1), count(1))], code, true);
    } else if (action === 'pending_count') {
      code.result(instruction, code.and(code.read(instruction.operand(1), 'u32'), pendingBits));
    } else if (action === 'test_wait') {
      const [state] = load(barrier(1), 64, 1, code, true);
      if (!state) throw new UnsupportedPtx();
      const awaited = instruction.take('parity')
        ? code.shiftLeft(code.read(instruction.operand(2), 'u64'), phaseBit)
        : code.read(instruction.operand(2), 'u64');
      code.result(instruction, code.test('less.s', code.xor(state, awaited), 0));
    } else if (action !== 'inval') {
      const arrivals = code.join(count(2), 0);
      const inputs = [arrivals, action === 'arrive_drop' ? arrivals : code.constant(64, 0)];
      const state = code.temporary(64);
      emitAccess('atomic.arrive', barrier(1), { inputs, outputs: [state], strong: true }, code);
      code.result(instruction, state);
    }
  },
};
