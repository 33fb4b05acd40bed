// Statistics that can be gathered in parts and merged, so that one pass over an array is enough.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace icuda::display {

constexpr double infinity = std::numeric_limits<double>::infinity();

// The count, range, mean and variance of finite values.
struct Moments {
  size_t count = 0;
  size_t zeros = 0;
  double min = infinity;
  double max = -infinity;
  long double mean = 0;
  long double squares = 0;  // the sum of squared distances from the mean

  void merge(const Moments& other);
};

// Computes the moments. False if a value is not finite.
bool measure(const double* values, size_t count, Moments* moments);

// Bins are a power of two wide and start at a multiple of it, so they merge exactly whenever the range grows.
class Histogram {
 public:
  static constexpr size_t size = 256;

  void add(const double* values, size_t count, double min, double max);
  void merge(const Histogram& other);

  double width() const { return width_; }
  double start() const { return firstBin_ * width_; }
  uint64_t count(size_t bin) const;

 private:
  void cover(double min, double max, double leastWidth);
  size_t binOf(const Histogram& narrower, size_t bin) const;

  // Each bin has several counters: neighbouring values often share a bin, and increments of one counter serialise.
  static constexpr size_t copies = 4;
  uint64_t counts_[size + 1][copies] = {};
  double width_ = 0;
  double firstBin_ = 0;  // in widths from zero
  double min_ = infinity;
  double max_ = -infinity;
};

}  // namespace icuda::display
