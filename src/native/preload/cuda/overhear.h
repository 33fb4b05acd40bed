// The driver prints for kernels through the C library's streams, while the host is inside one of its calls.
#pragma once

#include <cstdio>
#include <string>

namespace icuda::watch {

// While one lives, what is written to `stdout` or `stderr` goes out as usual, and its start is kept as well.
class Overhear {
 public:
  explicit Overhear(FILE*& stream);
  ~Overhear();
  Overhear(const Overhear&) = delete;

  // What was kept since the last call.
  static std::string take(FILE*& stream);

 private:
  struct Tap* tap_;
};

}  // namespace icuda::watch
