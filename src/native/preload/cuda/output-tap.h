// Captures device printf and assert output, which the driver writes to stdout and stderr during a runtime call.
#pragma once

#include <cstdio>
#include <string>

namespace icuda::watch {

// While one lives, what is written to `stdout` or `stderr` goes out as usual, and its start is kept as well.
class OutputTap {
 public:
  explicit OutputTap(FILE*& stream);
  ~OutputTap();
  OutputTap(const OutputTap&) = delete;

  // What was kept since the last call.
  static std::string take(FILE*& stream);

 private:
  struct Tap* tap_;
};

}  // namespace icuda::watch
