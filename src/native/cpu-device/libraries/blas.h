// What the cuBLAS functions share. Its header may not be installed, so its enums are given here by their values.
#pragma once

#include <cstdlib>

#include "operand.h"

namespace icuda::cpu::blas {

enum Status {
  kSuccess = 0,
  kNotInitialized = 1,
  kInvalidValue = 7,
  kMappingError = 11,
  kExecutionFailed = 13,
  kNotSupported = 15,
};

struct Handle {
  cudaStream_t stream = nullptr;
  int scalarsOnDevice = 0;
  int mathMode = 0;
};

// Whether cublasCreate made this handle.
bool isValid(Handle* handle);

// Prints which argument is wrong, as cuBLAS does, since few programs look at the status.
Status badArgument(const char* name, const char* argument);

template <class Work>
Status run(const char* name, Handle* handle, Work work) {
  if (!isValid(handle)) return kNotInitialized;
  return submitLibraryCall(name, handle->stream, work) ? kExecutionFailed : kSuccess;
}

// alpha or beta. One on the host is read during the call, and one on the device when the work is done.
template <class T>
class Scalar {
 public:
  Scalar(Handle* handle, const T* pointer)
      : pointer_(pointer), onDevice_(!isValid(handle) || handle->scalarsOnDevice), value_(onDevice_ ? T{} : *pointer) {}
  T in(LibraryCall& call) const { return onDevice_ ? *call.use("alpha or beta", pointer_, 1) : value_; }

 private:
  const T* pointer_;
  bool onDevice_;
  T value_;
};

// A negative step walks the same memory from its far end.
template <class T>
struct Vector {
  T* first;
  s64 step;

  Vector(LibraryCall& call, const char* argument, const T* pointer, s64 count, s64 step, bool writes = false)
      : first(call.use(argument, pointer, count > 0 ? (count - 1) * std::abs(step) + 1 : 0, writes)), step(step) {
    if (step < 0 && count > 0) first -= (count - 1) * step;
  }
  T& operator[](s64 i) const { return first[i * step]; }
};

// Column by column in memory. `rows` and `columns` are counted after transposing.
template <class T>
struct Matrix {
  T* first;
  s64 rowStep, columnStep;

  Matrix(LibraryCall& call, const char* argument, const T* pointer, s64 rows, s64 columns, s64 leading, bool transposed,
         bool writes = false)
      : rowStep(transposed ? leading : 1), columnStep(transposed ? 1 : leading) {
    first = call.use(argument, pointer, rows && columns ? (rows - 1) * rowStep + (columns - 1) * columnStep + 1 : 0,
                     writes);
  }
  T& operator()(s64 row, s64 column) const { return first[row * rowStep + column * columnStep]; }
};

}  // namespace icuda::cpu::blas
