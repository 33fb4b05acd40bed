// Tensor-core products. The lowering knows which lane holds which element, and gathers the fragments into tiles here.
#include <algorithm>
#include <cmath>

#include "half.h"
#include "lanes.h"

namespace icuda::cpu {
namespace {
namespace matrix {

// In the order of `elementTypes` in lower/matrix.ts.
enum class Element : u8 { f16, bf16, tf32, f32, f64, s8, u8, s32 };
constexpr int kPerRegister[] = {2, 2, 1, 1, 1, 4, 4, 1};

// A, B and the accumulator, each row by row. No warp is suspended between gathering and scattering.
struct Tiles {
  double of[3][512];
};
thread_local Tiles tiles;

// Lane 4g + t holds the elements from g * perGroup + t * perThread + first on, `step` apart.
struct Placement {
  u16 first, perGroup, perThread, step;
  int of(int lane, int element) const { return first + lane / 4 * perGroup + lane % 4 * perThread + element * step; }
};

double decode(Element type, u32 bits, int element) {
  switch (type) {
    case Element::f16:
      return fromHalf(bits >> 16 * element);
    case Element::bf16:
      return fromBfloat(bits >> 16 * element);
    case Element::tf32:
      return bitCast<float>(bits & 0xffffe000);
    case Element::s8:
      return int8_t(bits >> 8 * element);
    case Element::u8:
      return uint8_t(bits >> 8 * element);
    case Element::s32:
      return int32_t(bits);
    default:
      return bitCast<float>(bits);
  }
}

const Instruction* gather(const Instruction* in, Warp& warp) {
  auto type = Element(in->mode & 0xff);
  auto place = bitCast<Placement>(in->immediate);
  double* tile = tiles.of[in->mode >> 8];
  for (int element = 0; element < kPerRegister[int(type)]; element++)
    for (int lane = 0; lane < kLanes; lane++)
      tile[place.of(lane, element)] = type == Element::f64 ? input<double>(in, warp, 0)[lane]
                                                           : decode(type, input<u32>(in, warp, 0)[lane], element);
  return in + 1;
}

const Instruction* scatter(const Instruction* in, Warp& warp) {
  auto type = Element(in->mode);
  auto place = bitCast<Placement>(in->immediate);
  for (int lane : EachLane{warp.active}) {
    auto value = [&](int element) { return tiles.of[2][place.of(lane, element)]; };
    if (type == Element::f64)
      output<double>(in, warp)[lane] = value(0);
    else if (type == Element::f32)
      output<float>(in, warp)[lane] = canonical(value(0));
    else if (type == Element::s32)
      output<u32>(in, warp)[lane] = s64(value(0));
    else
      output<u32>(in, warp)[lane] = toHalf(value(0)) | toHalf(value(1)) << 16;
  }
  return in + 1;
}

struct Product {
  u8 m, n, k;
  Element inputs, accumulator;
  bool saturates;
  u8 depth;  // how many products are added at a time
  u8 unused;
};

// 2 to the exponent that the number is stored with, which for a subnormal is its format's least. 0 for 0.
double scaleOf(double value, double least) {
  double power = bitCast<double>(bitCast<u64>(value) & 0x7ff0000000000000);
  return value == 0 ? 0 : std::max(power, least);
}

double truncateToFloat(double value) {
  float nearest = float(value);
  bool overshot = std::fabs(nearest) > std::fabs(value) && std::fabs(value) < 0x1p128;
  return bitCast<float>(bitCast<u32>(nearest) - overshot);
}

// A tensor core aligns its exact products and the accumulator to the largest exponent among them, cuts each to 25
// bits below that, adds them, and cuts the sum. These are the H100's widths, which the tests were recorded on.
void multiplyTruncating(const Product& p) {
  const double *a = tiles.of[0], *b = tiles.of[1];
  auto leastOf = [](Element type) { return type == Element::f16 ? 0x1p-14 : 0x1p-126; };
  double scalesOfB[512];
  for (int i = 0; i < p.k * p.n; i++) scalesOfB[i] = scaleOf(b[i], leastOf(p.inputs));

  for (int row = 0; row < p.m; row++) {
    double* c = tiles.of[2] + row * p.n;
    for (int first = 0; first < p.k; first += p.depth) {
      double largest[32], units[32], sums[32];
      for (int j = 0; j < p.n; j++) largest[j] = scaleOf(c[j], leastOf(p.accumulator));
      for (int k = first; k < first + p.depth; k++) {
        double scale = scaleOf(a[row * p.k + k], leastOf(p.inputs));
        for (int j = 0; j < p.n; j++) largest[j] = std::max(largest[j], scale * scalesOfB[k * p.n + j]);
      }
      for (int j = 0; j < p.n; j++) {
        units[j] = 0x1p25 / std::clamp(largest[j], 0x1p-133, 0x1p300);
        sums[j] = std::trunc(c[j] * units[j]);
      }
      for (int k = first; k < first + p.depth; k++)
        for (int j = 0; j < p.n; j++) sums[j] += std::trunc(a[row * p.k + k] * b[k * p.n + j] * units[j]);
      for (int j = 0; j < p.n; j++) {
        double sum = sums[j] / units[j] + 0.0;
        c[j] = p.accumulator == Element::f16 ? fromHalf(toHalf(toOddFloat(sum))) : truncateToFloat(sum);
      }
    }
  }
}

const Instruction* multiply(const Instruction* in, Warp&) {
  auto p = bitCast<Product>(in->immediate);
  if (p.accumulator == Element::f16 || p.accumulator == Element::f32) {
    multiplyTruncating(p);
    return in + 1;
  }
  for (int i = 0; i < p.m * p.n; i++) {
    double& c = tiles.of[2][i];
    for (int k = 0; k < p.k; k++) c = std::fma(tiles.of[0][i / p.n * p.k + k], tiles.of[1][k * p.n + i % p.n], c);
    if (p.saturates) c = std::clamp(c, -0x1p31, 0x1p31 - 1);
  }
  return in + 1;
}

const Operations registered{{"matrix.gather", gather}, {"matrix.multiply", multiply}, {"matrix.scatter", scatter}};

}  // namespace matrix
}  // namespace
}  // namespace icuda::cpu
