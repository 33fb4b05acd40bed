/** A mangled name without the hash of its unit, which nvcc puts into the names of what is `static` or unnamed. */
export function withoutUnitHash(symbol: string): string {
  return symbol.replace(/(\d+)((?:_INTERNAL_|_GLOBAL__N_)\w+)/, (_, length: string, rest: string) =>
    withoutUnitHash(rest.slice(Number(length))),
  );
}
