// Reads register counts and stack frame sizes from a cubin. PTX has neither, but launch limits depend on both.

export interface Usage {
  registers: number;
  frameBytes: number;
}

const sectionHeaderBytes = 64;
const symbolBytes = 24;
const attributes = { registers: 0x2f, frameBytes: 0x11 };
/** The one format of attribute that has a body after its four bytes. */
const sizedFormat = 4;

/** Each function's resource usage, by mangled name. */
export function readUsage(cubin: Buffer): Map<string, Usage> {
  const offsetAt = (at: number) => Number(cubin.readBigUInt64LE(at));
  const textAt = (at: number) => cubin.toString('latin1', at, cubin.indexOf(0, at));
  const sections = Array.from({ length: cubin.readUInt16LE(0x3c) }, (_, i) => {
    const at = offsetAt(0x28) + i * sectionHeaderBytes;
    return { name: cubin.readUInt32LE(at), start: offsetAt(at + 24), bytes: offsetAt(at + 32) };
  });
  const names = sections[cubin.readUInt16LE(0x3e)]?.start ?? 0;
  const [info, symbols, strings] = ['.nv.info', '.symtab', '.strtab'].map((wanted) =>
    sections.find(({ name }) => textAt(names + name) === wanted),
  );

  const usages = new Map<string, Usage>();
  if (!info || !symbols || !strings) return usages;
  for (let at = info.start; at < info.start + info.bytes;) {
    const [format, attribute] = [cubin[at], cubin[at + 1]];
    if (attribute === attributes.registers || attribute === attributes.frameBytes) {
      const symbol = symbols.start + cubin.readUInt32LE(at + 4) * symbolBytes;
      // Each kernel has a copy of the functions that it calls, named `$kernel$function`.
      const name = textAt(strings.start + cubin.readUInt32LE(symbol)).replace(/^\$.*\$/, '');
      const usage = usages.get(name) ?? { registers: 0, frameBytes: 0 };
      usage[attribute === attributes.registers ? 'registers' : 'frameBytes'] = cubin.readUInt32LE(at + 8);
      usages.set(name, usage);
    }
    at += 4 + (format === sizedFormat ? cubin.readUInt16LE(at + 2) : 0);
  }
  return usages;
}
