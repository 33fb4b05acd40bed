// Thrust and CUB cost a unit seconds, so a notebook that has included them gives them only to the units that use them.
import type { Header } from '../syntax/preprocess.js';

const isHeavy = ({ name }: Header) => /^[<"](thrust|cub)\//.test(name);
/** Any other header may count on the heavy ones, and would do so unseen. */
const standsAlone = ({ name }: Header) => /^<(\w+|(sys\/)?(std|cu|math|time|string|assert|unistd)\w*\.h)>$/.test(name);
/** Their own names, and those of the libraries that they bring with them. */
const heavyWords =
  /\b((thrust|cub)\b|(cuda|nv)\s*::|namespace\s+cuda|_*(THRUST|CUB|CCCL|LIBCUDACXX|NV)_)|__half|bfloat|__nv_/;

/**
 * Undefined if there is nothing to leave out, or `code` may need it. What a cell includes itself is kept, so that a wrong
 * name is that cell's error. The caller goes back to all headers if these do not compile.
 */
export function withoutHeavyHeaders(
  all: readonly Header[],
  code: string,
  own: readonly Header[],
): Header[] | undefined {
  const others = all.filter((header) => !isHeavy(header));
  const isSpared = others.length < all.length && !own.some(isHeavy) && others.every(standsAlone);
  return isSpared && !heavyWords.test(code) ? others : undefined;
}
