// On a GPU, a device function's address means nothing in another module. So function pointers and vtables hold a hash of
// the function's name instead, and each indirect call looks that up among its own module's functions.
import { digest } from '../stamps.js';
import { withoutUnitHash } from './symbols.js';

const functionHead = /^(?:\.(?:visible|weak) )?\.func\s+(?:\([^)]*\)\s*)?([\w$]+)[^;{]*(?=([;{]))/gm;
const takesAddress = /^(?:\s*mov\.[ub]64\s+%rd\d+, |(?:\.(?:visible|weak) )?\.(?:global|const) [^=\n]*=).*/gm;
const indirectCall = /(\w+\s*: \.callprototype ([^;]*);\s*call[^;%]*)(%rd\d+)/g;

/** The sizes of the result and the parameters. */
const shapeOf = (head: string) => String(head.match(/(?<=\.[a-z])\d+|\[\d+\]/g));

export function withFunctionIds(ptx: string): string {
  const heads = [...ptx.matchAll(functionHead)];
  const defined = new Map(heads.filter(([, , next]) => next === '{').map(([head, name = '']) => [name, head]));
  const ids = new Map<string, bigint>();
  const idOf = (name: string) => {
    const stable = withoutUnitHash(name);
    // Generated names recur in other cells with other code. An odd id faults if it is ever called as an address.
    const id =
      ids.get(name) ?? BigInt(`0x${digest(stable.includes('icuda_') ? stable + ptx : stable).slice(0, 15)}`) | 1n;
    return (ids.set(name, id), id);
  };
  if (!defined.size) return ptx;
  // A packed struct's initial value gives an address a byte at a time, as `0xFF00(name)`.
  const withIds = ptx.replace(takesAddress, (line) =>
    line.replace(
      /(?<=[=,{]\s*)(?:(0x[\dA-F]+)\(([\w$]+)\)|([a-z_$][\w$]*))/gi,
      (match, mask: string | undefined, masked: string, plain: string | undefined) => {
        const name = plain ?? masked;
        if (!defined.has(name)) return match;
        return String(mask ? (idOf(name) & BigInt(mask)) / (BigInt(mask) / 0xffn) : idOf(name));
      },
    ),
  );
  if (!ids.size) return ptx;

  let count = 0;
  const withLookUps = withIds.replace(indirectCall, (_, call: string, prototype: string, pointer: string) => {
    const [target, isIt] = [`%icuda_target${count}`, `%icuda_is${count++}`];
    const tests = [...ids]
      .filter(([name]) => shapeOf(defined.get(name) ?? '') === shapeOf(prototype))
      .flatMap(([name, id]) => [`setp.eq.u64 ${isIt}, ${pointer}, ${id};`, `@${isIt} mov.u64 ${target}, ${name};`]);
    return [
      `.reg .b64 ${target};`,
      `.reg .pred ${isIt};`,
      `mov.u64 ${target}, ${pointer};`,
      ...tests,
      call + target,
    ].join('\n\t');
  });
  const undeclared = [...ids.keys()].filter((name) => !heads.some(([, own, next]) => own === name && next === ';'));
  return withLookUps.replace(/^\.address_size \d+$/m, (line) =>
    [line, ...undeclared.map((name) => `${defined.get(name)};`)].join('\n'),
  );
}
