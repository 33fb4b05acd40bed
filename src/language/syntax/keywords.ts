export const words = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

export const builtinTypes = words(`
  void bool char char8_t char16_t char32_t wchar_t short int long signed unsigned float double auto
  __int128 __float128 _Float16 _Complex`);

export const qualifiers = words('const volatile __restrict__ __restrict');

/** Specifiers that only a function can have. */
export const functionSpecifiers = words(`
  __global__ __host__ __forceinline__ __noinline__ __inline_hint__ virtual explicit consteval friend`);

export const specifiers = new Set([
  ...qualifiers,
  ...functionSpecifiers,
  ...words(`
    static extern inline __inline__ __inline constexpr constinit thread_local mutable register typedef typename
    __device__ __constant__ __shared__ __managed__ __grid_constant__ __extension__`),
]);

/** Each is followed by arguments in parentheses. */
export const attributes = words(`
  __attribute__ __declspec alignas __align__ __builtin_align__ __launch_bounds__ __cluster_dims__ __maxnreg__`);

export const classKeys = words('struct class union enum');

export const typeOperators = words('decltype __typeof__ typeof');

const expressionKeywords = words(`
  new delete throw sizeof alignof typeid true false nullptr NULL this static_cast const_cast dynamic_cast
  reinterpret_cast not compl and or xor bitand bitor not_eq and_eq or_eq xor_eq co_await`);

export const statementKeywords = words(`
  if else for while do switch case default break continue return goto try catch asm __asm__ static_assert`);

const keywords = new Set([
  ...builtinTypes,
  ...specifiers,
  ...attributes,
  ...classKeys,
  ...typeOperators,
  ...expressionKeywords,
  ...statementKeywords,
  ...words('template using namespace operator public protected private noexcept concept requires'),
]);

export function isKeyword(name: string): boolean {
  return keywords.has(name);
}

/** Guesses from its spelling whether a name that the notebook has not declared is a library's number type. */
export function looksLikeNumberType(name: string): boolean {
  return /^(u?int(_fast|_least)?\d+_t|u?int(ptr|max)_t|s?size_t|ptrdiff_t|uint|ulong|ushort|uchar)$/.test(name);
}

/** Likewise for any type of the libraries. */
export function looksLikeType(name: string): boolean {
  return (
    looksLikeNumberType(name) ||
    /_t$|^(u?(char|short|int|long|longlong)|float|double)[1-4]$|^(__)?(nv_)?(half2?|bfloat162?)$/.test(name) ||
    /^(dim3|FILE|string|string_view|[io]?f?stream|cudaDeviceProp|cudaMemcpyKind|cudaError|curandState|cu\w*Complex)$/.test(
      name,
    )
  );
}

/** Likewise for a header's macro or enumerator, such as `M_PI`. */
export function looksLikeConstant(name: string): boolean {
  return /^[A-Z][A-Z\d_]+$/.test(name) && name !== 'FILE';
}
