// Leaves Thrust and CUB out of the units that do not use them, since they add seconds to a build.
import type { Header } from '../syntax/preprocess.js';

const isHeavy = ({ name }: Header) => /^[<"](thrust|cub)\//.test(name);
/** Headers known not to depend on Thrust or CUB. Any other might, and nothing would show it. */
const isIndependent = ({ name }: Header) =>
  /^<(\w+|(sys\/)?(std|cu|math|time|string|assert|unistd)\w*\.h)>$/.test(name);
/** Names from Thrust and CUB, and from the libraries that they include. */
const heavyWords =
  /\b((thrust|cub)\b|(cuda|nv)\s*::|namespace\s+cuda|_*(THRUST|CUB|CCCL|LIBCUDACXX|NV)_)|__half|bfloat|__nv_/;

/**
 * The headers without Thrust and CUB. Undefined if there are none, or `code` may need them. What a cell includes itself
 * is kept, so that a wrong name is that cell's error. The caller falls back to all headers on a compile error.
 */
export function withoutHeavyHeaders(
  all: readonly Header[],
  code: string,
  own: readonly Header[],
): Header[] | undefined {
  const others = all.filter((header) => !isHeavy(header));
  const canOmit = others.length < all.length && !own.some(isHeavy) && others.every(isIndependent);
  return canOmit && !heavyWords.test(code) ? others : undefined;
}
