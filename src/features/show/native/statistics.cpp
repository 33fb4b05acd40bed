#include "statistics.h"

#include <math.h>

#include <cstring>

#include "scalar.h"

namespace icuda::display {
namespace {

using Doubles = double __attribute__((vector_size(32), aligned(8)));
using Counts = int64_t __attribute__((vector_size(32)));
constexpr size_t lanes = 4;

// The scalar path: for the end of a block, and for values whose squares overflow.
bool measureSlowly(const double* values, size_t count, Moments* moments) {
  for (size_t i = 0; i < count; i++) {
    if (!isfinite(values[i])) return false;
    moments->merge({1, values[i] == 0, values[i], values[i], values[i], 0});
  }
  return true;
}

ICUDA_VECTORIZED Moments measureVectors(const double* values, size_t count) {
  // Distances from the first value keep the variance accurate when the mean is far from zero.
  const double origin = values[0];
  Doubles min[2], max[2], sum[2] = {}, squares[2] = {};
  Counts zeros = {};
  min[0] = min[1] = max[0] = max[1] = Doubles{} + origin;
  for (size_t i = 0; i < count; i += 2 * lanes) {
    for (int half = 0; half < 2; half++) {
      Doubles value = *reinterpret_cast<const Doubles*>(values + i + half * lanes), distance = value - origin;
      min[half] = min[half] < value ? min[half] : value;
      max[half] = max[half] > value ? max[half] : value;
      sum[half] += distance;
      squares[half] += distance * distance;
      zeros -= value == 0;
    }
  }
  Moments moments;
  double total = 0, totalSquares = 0;
  for (size_t lane = 0; lane < lanes; lane++) {
    for (int half = 0; half < 2; half++) {
      moments.min = std::min(moments.min, min[half][lane]);
      moments.max = std::max(moments.max, max[half][lane]);
      total += sum[half][lane];
      totalSquares += squares[half][lane];
    }
    moments.zeros += zeros[lane];
  }
  moments.count = count;
  moments.mean = static_cast<long double>(origin) + total / count;
  moments.squares = totalSquares - total * (total / count);
  return moments;
}

ICUDA_VECTORIZED void findBins(const double* values, size_t count, double scale, double firstBin, int32_t* bins) {
  for (size_t i = 0; i < count; i++) bins[i] = int32_t(values[i] * scale - firstBin);
}

}  // namespace

void Moments::merge(const Moments& other) {
  if (other.count == 0) return;
  long double gap = other.mean - mean, share = static_cast<long double>(other.count) / (count + other.count);
  squares += other.squares + gap * gap * count * share;
  mean += gap * share;
  count += other.count;
  zeros += other.zeros;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

bool measure(const double* values, size_t count, Moments* moments) {
  size_t whole = count - count % (2 * lanes);
  *moments = whole ? measureVectors(values, whole) : Moments();
  if (!isfinite(moments->squares)) {
    *moments = {};
    whole = 0;
  }
  return measureSlowly(values + whole, count - whole, moments);
}

// Rounding can carry a value just below the top into one bin more, which is counted with the last.
uint64_t Histogram::count(size_t bin) const {
  uint64_t total = 0;
  for (size_t copy = 0; copy < copies; copy++)
    total += counts_[bin][copy] + (bin == size - 1 ? counts_[size][copy] : 0);
  return total;
}

size_t Histogram::binOf(const Histogram& narrower, size_t bin) const {
  double moved = floor((narrower.firstBin_ + bin) * (narrower.width_ / width_)) - firstBin_;
  return size_t(fmin(fmax(moved, 0), size - 1));
}

void Histogram::cover(double min, double max, double leastWidth) {
  if (min >= min_ && max <= max_ && width_ >= leastWidth) return;
  min_ = std::min(min_, min);
  max_ = std::max(max_, max);
  // Never so narrow that bins cannot be numbered exactly.
  double magnitude = std::max(fmax(fabs(min_), fabs(max_)), 0x1p-900);
  double width = std::max(std::max(width_, leastWidth), ldexp(1, ilogb(magnitude) - 50));
  while (floor(max_ / width) - floor(min_ / width) >= size) width *= 2;
  double firstBin = floor(min_ / width);
  if (width == width_ && firstBin == firstBin_) return;

  Histogram before = *this;
  memset(counts_, 0, sizeof counts_);
  width_ = width;
  firstBin_ = firstBin;
  for (size_t bin = 0; bin < size; bin++) counts_[binOf(before, bin)][0] += before.count(bin);
}

void Histogram::add(const double* values, size_t count, double min, double max) {
  cover(min, max, 0);
  constexpr size_t batch = 256;
  int32_t bins[batch];
  findBins(&min, 1, 1 / width_, firstBin_, bins);
  findBins(&max, 1, 1 / width_, firstBin_, bins + 1);
  if (bins[0] == bins[1]) {
    counts_[bins[0]][0] += count;
    return;
  }
  for (size_t first = 0; first < count; first += batch) {
    size_t length = std::min(batch, count - first), i = 0;
    findBins(values + first, length, 1 / width_, firstBin_, bins);
    for (; i + copies <= length; i += copies) {
#pragma GCC unroll 4
      for (size_t copy = 0; copy < copies; copy++) counts_[bins[i + copy]][copy]++;
    }
    for (; i < length; i++) counts_[bins[i]][0]++;
  }
}

void Histogram::merge(const Histogram& other) {
  if (other.width_ == 0) return;
  cover(other.min_, other.max_, other.width_);
  for (size_t bin = 0; bin < size; bin++) counts_[binOf(other, bin)][0] += other.count(bin);
}

}  // namespace icuda::display
