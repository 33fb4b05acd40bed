// Operands for the generated kernels, and a digest of what each computes.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;

enum Kind { i16, i32, i64, f16, bf16, f16x2, bf16x2, f32, f64, count, kKinds };
constexpr int kCases = 2304, kOperands = 4;

// Indexed by kind and operand, then by case.
__device__ inline u64 operand(const u64* values, Kind kind, int which, int i) {
  return values[(kind * kOperands + which) * kCases + i];
}

inline u64 nextRandom() {
  static u64 state = 0;
  u64 z = state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

struct Format {
  int bits, fractionBits;  // no fraction for an integer

  std::vector<u64> edges() const {
    u64 top = u64{1} << (bits - 1), unit = u64{1} << fractionBits, infinity = top - unit,
        one = infinity >> 1 & infinity;
    std::vector<u64> values;
    if (!fractionBits) {
      for (u64 value : {u64{1}, u64{2}, u64{3}, u64{127}, u64{128}, u64{256}, u64{32768}, u64{65520}, u64{16777217},
                        top - 1, top >> 1})
        values.insert(values.end(), {value, -value});
      values.insert(values.end(), {0, top});
      return values;
    }
    for (u64 value :
         {u64{0}, u64{1}, unit - 1, unit, one - unit, one - 1, one, one + 1, one + unit / 2, one + unit + unit / 4,
          one + 15 * unit, infinity - 1, infinity, infinity + 1, infinity + unit / 2 + 5})
      values.insert(values.end(), {value, value | top});
    if (bits > 16)
      for (u64 power : {31, 32, 63}) values.insert(values.end(), {one + power * unit, (one + power * unit) | top});
    return values;
  }

  // Any bits, or a number of moderate size whose last bits are often clear, so that ties come up.
  u64 any() const {
    u64 value = nextRandom(), choice = nextRandom(), unit = u64{1} << fractionBits, top = u64{1} << (bits - 1);
    if (choice % 4 == 0) return value;
    if (!fractionBits) return int64_t(value) >> choice / 4 % 64;
    u64 spread = bits == 16 ? 8 : choice % 4 == 1 ? 40 : 3, one = (top - unit) >> 1 & (top - unit);
    u64 fraction = value % unit & ~u64{0} << (choice >> 8) % fractionBits;
    return (value & top) | (one + ((choice >> 24) % (2 * spread) - spread) * unit) | fraction;
  }
};

// Every pair of edge values comes first.
inline u64 makeOperand(Kind kind, int which, size_t i) {
  if (kind == count) return nextRandom() % 70;
  if (kind == f16x2 || kind == bf16x2) {
    u64 low = u16(makeOperand(Kind(kind - 2), which, i));
    return low | makeOperand(Kind(kind - 2), which, kCases - 1 - i) << 16;
  }
  constexpr Format formats[] = {{16, 0}, {32, 0}, {64, 0}, {16, 10}, {16, 7}, {}, {}, {32, 23}, {64, 52}};
  std::vector<u64> edges = formats[kind].edges();
  if (i >= edges.size() * edges.size()) return formats[kind].any();
  return edges[(which == 0 ? i : which == 1 ? i / edges.size() : nextRandom()) % edges.size()];
}

struct Kernel {
  void (*function)(const u64* values, u64* results);
  int threads;
  std::vector<const char*> names;  // each has kCases results
};

// To find where two devices differ, set DUMP to a file for the operands and every result.
inline void runAll(const std::vector<Kernel>& kernels) {
  std::vector<u64> host(kKinds * kOperands * kCases);
  for (size_t i = 0; i < host.size(); i++)
    host[i] = makeOperand(Kind(i / kCases / kOperands), i / kCases % kOperands, i % kCases);
  FILE* dump = getenv("DUMP") ? fopen(getenv("DUMP"), "wb") : nullptr;
  if (dump) fwrite(host.data(), sizeof(u64), host.size(), dump);
  u64 *values, *results;
  cudaMalloc(&values, host.size() * sizeof(u64));
  cudaMemcpy(values, host.data(), host.size() * sizeof(u64), cudaMemcpyHostToDevice);
  for (const Kernel& kernel : kernels) {
    host.assign(kernel.names.size() * kCases, 0);
    cudaMalloc(&results, host.size() * sizeof(u64));
    cudaMemset(results, 0, host.size() * sizeof(u64));
    kernel.function<<<kCases / kernel.threads, kernel.threads>>>(values, results);
    if (cudaMemcpy(host.data(), results, host.size() * sizeof(u64), cudaMemcpyDeviceToHost)) exit(1);
    cudaFree(results);
    if (dump) fwrite(host.data(), sizeof(u64), host.size(), dump);
    for (size_t row = 0; row < kernel.names.size(); row++) {
      u64 digest = 0;
      for (int i = 0; i < kCases; i++) digest = (digest ^ digest >> 29 ^ host[row * kCases + i]) * 0x9e3779b97f4a7c15;
      printf("%s %08x\n", kernel.names[row], u32(digest >> 32));
    }
  }
  if (dump) fclose(dump);
}
