// The pieces that generated programs are made of. All arithmetic is unsigned, and no expression has two side effects.
export interface Item {
  text: string;
  /** An earlier text of it, which the notebook runs first. */
  draft?: string;
  /** The draft has another signature, so that only running the same cell again replaces it. */
  needsId?: boolean;
  /** Running it again starts a variable afresh. */
  isVariable?: boolean;
}

export interface Feature {
  items: Item[];
  /** Declarations for the body of `main`. */
  locals?: string[];
  statements?: string[];
  /** Expressions that later features may use. */
  host?: string;
  device?: string;
  /** A statement with no lasting effect, for trying the drafts. */
  trial?: string;
  /** A -D flag that the final program is built with. */
  flag?: string;
  /** Its cells are run only once: running a push_macro again would need its pop_macro again too. */
  staysApart?: boolean;
}

export interface Choices {
  /** A name that nothing else has. */
  n: string;
  /** Small numbers, all different. */
  a: number;
  b: number;
  /** Expressions of earlier features. */
  host: string;
  device: string;
  pick<T>(options: readonly T[]): T;
}

const print = (value: string) => `printf("%u\\n", unsigned(${value}));`;
const edited = (text: (value: number) => string, { a, b }: Choices): Item => ({ text: text(a), draft: text(b) });
const variable = (text: string): Item => ({ text, isVariable: true });
const launch = (call: string) => `{ ${call}; cudaDeviceSynchronize(); }`;

export const features: ((c: Choices) => Feature)[] = [
  (c) => ({
    items: [
      edited((v) => `#define ${c.n} ${v}u`, c),
      { text: `__host__ __device__ unsigned ${c.n}_f() { return ${c.n} * 3; }` },
    ],
    ...{ host: `${c.n}_f()`, device: `${c.n}_f()`, trial: `${c.n}_f();` },
  }),
  (c) => ({ items: [edited((v) => `constexpr unsigned ${c.n} = ${v};`, c)], host: c.n, device: c.n }),
  (c) => ({
    items: [
      edited((v) => `unsigned ${c.n}() { static unsigned n = ${v}; unsigned x = ${c.host}; return n += x + 1; }`, c),
    ],
    host: `${c.n}()`,
  }),
  (c) => ({
    items: [
      edited(
        (v) =>
          `__device__ unsigned ${c.n}() { static unsigned n = ${v}; unsigned x = ${c.device}; return n += x + 1; }`,
        c,
      ),
    ],
    device: `${c.n}()`,
  }),
  (c) => {
    const [head, draft] = c.pick([
      [`unsigned ${c.n}(size_t x)`, `unsigned ${c.n}(int x)`],
      [`template <class T> unsigned ${c.n}(T x)`, `unsigned ${c.n}(int x)`],
      [`unsigned ${c.n}(double x, int = 0)`, `unsigned ${c.n}(int x)`],
    ]);
    const item = { text: `${head} { return x + ${c.a}; }`, draft: `${draft} { return ${c.b}; }`, needsId: true };
    return {
      items: [item, { text: `unsigned ${c.n}_g() { return ${c.n}(2); }` }],
      host: `${c.n}_g()`,
      trial: `${c.n}_g();`,
    };
  },
  (c) => ({
    items: [
      {
        text: `__global__ void ${c.n}(const unsigned *in, unsigned *out) { *out += *in + ${c.a}; }`,
        draft: `__global__ void ${c.n}(unsigned *in, unsigned *out) { *out = ${c.b}; }`,
        needsId: true,
      },
    ],
    locals: [`unsigned *${c.n}_p = nullptr;`, `cudaMallocManaged(&${c.n}_p, 8);`, `${c.n}_p[0] = ${c.n}_p[1] = 1;`],
    statements: [launch(`${c.n}<<<1, 1>>>(${c.n}_p, ${c.n}_p + 1)`) + print(`${c.n}_p[1]`)],
  }),
  (c) => {
    const text = c.pick([
      'unsigned @ = #;',
      'static unsigned @ = #;',
      'namespace @_ns { unsigned @ = #; } using @_ns::@;',
      'thread_local unsigned @ = #;',
    ]);
    const onThread = `std::thread([] { ${print(`${c.n}++`)} }).join();`;
    return {
      items: [variable(text.replaceAll('@', c.n).replace('#', String(c.a)))],
      host: `++${c.n}`,
      statements: [`${c.n} *= 3;`, ...(text.startsWith('thread') ? [onThread] : [])],
    };
  },
  (c) => ({
    items: [variable(`template <class T> unsigned ${c.n} = ${c.a};`)],
    host: `++${c.n}<int>`,
    statements: [`${c.n}<float> += 2;` + print(`${c.n}<float>`)],
  }),
  (c) => ({
    items: [
      variable(`${c.pick(['', 'static '])}__device__ unsigned ${c.n}[3] = {${c.a}};`),
      variable(`__device__ unsigned *${c.n}_p = ${c.n} + 1;`),
    ],
    locals: [`unsigned *${c.n}_h, ${c.n}_v = ${c.b};`, `cudaGetSymbolAddress((void **)&${c.n}_h, ${c.n});`],
    device: c.pick([`(${c.n}[0] += ${c.n}[1] + 1)`, `(++*${c.n}_p, ${c.n}[1])`]),
    statements: [
      `cudaMemcpy(${c.n}_h + 1, &++${c.n}_v, 4, cudaMemcpyHostToDevice);`,
      `cudaMemcpyFromSymbol(&${c.n}_v, ${c.n}, 4, ${c.pick([0, 4])});` + print(`${c.n}_v`),
    ],
  }),
  (c) => ({
    items: [{ ...edited((v) => `__constant__ unsigned ${c.n} = ${v};`, c), isVariable: true }],
    locals: [`unsigned ${c.n}_v = 50;`],
    device: c.n,
    statements: [`cudaMemcpyToSymbol(${c.n}, &++${c.n}_v, 4);`],
  }),
  (c) => ({
    items: [variable(`__managed__ unsigned ${c.n} = ${c.a};`)],
    locals: [`unsigned *${c.n}_p = &${c.n};`],
    ...{ host: `++${c.n}`, device: `(${c.n} += 2)`, statements: [`*${c.n}_p += 5;` + print(c.n)] },
  }),
  (c) => ({ items: [variable(`template <class T> __device__ unsigned ${c.n} = ${c.a};`)], device: `++${c.n}<char>` }),
  (c) => ({
    items: [edited((v) => `__global__ void ${c.n}() { printf("%u\\n", unsigned(${c.device}) + ${v}); }`, c)],
    locals: [
      `auto ${c.n}_l = [] { ${c.n}<<<1, 1>>>(); };`,
      `std::function<void()> ${c.n}_f = [] { ${c.n}<<<1, 1>>>(); };`,
      `cudaStream_t ${c.n}_s; cudaGraph_t ${c.n}_g; cudaGraphExec_t ${c.n}_e;`,
      `{ cudaStreamCreate(&${c.n}_s); cudaStreamBeginCapture(${c.n}_s, cudaStreamCaptureModeGlobal); ${c.n}<<<1, 1, 0, ${c.n}_s>>>();
  cudaStreamEndCapture(${c.n}_s, &${c.n}_g); cudaGraphInstantiate(&${c.n}_e, ${c.n}_g, 0); }`,
    ],
    statements: [`${c.n}<<<1, 1>>>()`, `${c.n}_l()`, `${c.n}_f()`, `cudaGraphLaunch(${c.n}_e, ${c.n}_s)`].map(launch),
  }),
  (c) => ({
    items: [edited((v) => `unsigned ${c.n}(unsigned x) { return x + ${v} + unsigned(${c.host}); }`, c)],
    locals: [`unsigned (*${c.n}_p)(unsigned) = ${c.n};`],
    statements: [print(`${c.n}_p == ${c.n}`), print(`${c.n}_p(1)`)],
  }),
  (c) => ({
    items: [
      {
        text: `struct ${c.n} { unsigned id = 1, sum = ${c.a}; static inline unsigned made = 0; unsigned add(unsigned x); };`,
        draft: `struct ${c.n} { unsigned sum = ${c.b}; static inline unsigned made = 0; unsigned add(unsigned x); };`,
      },
      edited((v) => `unsigned ${c.n}::add(unsigned x) { made++; return sum += x * ${v}; }`, c),
    ],
    locals: [`std::vector<${c.n}> ${c.n}_v(2);`],
    statements: [print(`${c.n}_v[1].add(${c.host})`), print(`${c.n}::made + sizeof(${c.n})`)],
    trial: `${c.n} ${c.n}_draft;`,
  }),
  (c) => ({
    items: [{ text: `enum class ${c.n} { Zero, One, Two };`, draft: `enum class ${c.n} { One, Two };` }],
    locals: [`${c.n} ${c.n}_v = ${c.n}::Two;`],
    statements: [print(`${c.n}_v`)],
    trial: `${c.n} ${c.n}_draft = ${c.n}::One;`,
  }),
  (c) => ({
    items: [
      { text: `struct ${c.n} { virtual unsigned f() { return 0; } };` },
      edited((v) => `struct ${c.n}_d : ${c.n} { unsigned f() override { return ${v} + unsigned(${c.host}); } };`, c),
    ],
    locals: [`${c.n} *${c.n}_p = new ${c.n}_d;`],
    statements: [print(`${c.n}_p->f()`), print(`dynamic_cast<${c.n}_d *>(${c.n}_p) != nullptr`)],
  }),
  (c) => ({
    items: [
      { text: `template <class T> __host__ __device__ unsigned ${c.n}(T) { return 0; }` },
      edited((v) => `template <> __host__ __device__ unsigned ${c.n}<float>(float) { return ${v}; }`, c),
    ],
    ...{ host: `${c.n}(1.f)`, device: `(${c.n}(1.f) + ${c.n}(1))`, trial: `${c.n}(1.f);` },
  }),
  (c) => {
    const condition = c.pick([
      '~0u > 0',
      "'\\n' == 10",
      '-1 < 0u',
      `${c.n}_FLAG > 1`,
      `!defined(${c.n}_FLAG)`,
      'INT_MAX > 70000',
    ]);
    const branch = (v: number) => `__host__ __device__ unsigned ${c.n}() { return ${v}; }`;
    const text = `#if ${condition}\n${branch(c.a)}\n#else\n${branch(c.b)}\n#endif`;
    const flag = condition.includes('FLAG') ? `-D${c.n}_FLAG=2` : undefined;
    return { items: [{ text }], flag, host: `${c.n}()`, device: `${c.n}()`, trial: `${c.n}();` };
  },
  (c) => ({
    items: [
      `#define ${c.n} ${c.a}`,
      `unsigned ${c.n}_f() { return ${c.n}; }`,
      `#pragma push_macro("${c.n}")\n#undef ${c.n}\n#define ${c.n} ${c.b}`,
      `unsigned ${c.n}_g() { return ${c.n}; }`,
      `#pragma pop_macro("${c.n}")`,
    ].map(variable),
    host: `(${c.n}_f() * 100 + ${c.n}_g() * 10 + ${c.n})`,
    staysApart: true,
  }),
  (c) => ({
    items: [
      edited((v) => `__device__ unsigned ${c.n}(unsigned x) { return x * ${v}; }`, c),
      variable(`__device__ unsigned (*${c.n}_p)(unsigned) = ${c.n};`),
    ],
    device: `(${c.n}_p(2) + (${c.n}_p == ${c.n}))`,
  }),
  (c) => ({
    items: [],
    locals: [
      `unsigned ${c.n}_n = unsigned(${c.host}) % 5 + 1;`,
      `unsigned ${c.n}[${c.n}_n];`,
      `for (auto &x : ${c.n}) x = ${c.a};`,
    ],
    statements: [`${c.n}_n++;` + print(`sizeof ${c.n} + ${c.n}[0]++`)],
  }),
];

/** Statements that print an expression's value, on the host and from a kernel that is named `name`. */
export const printOnHost = print;
export const printOnDevice = (name: string, value: string) => ({
  kernel: `__global__ void ${name}() { ${print(value)} }`,
  statement: launch(`${name}<<<1, 1>>>()`),
});
