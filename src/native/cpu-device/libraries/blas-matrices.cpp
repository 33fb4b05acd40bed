// cuBLAS's products and sums of matrices.
#include <library_types.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "../executor/pool.h"
#include "../operations/half.h"
#include "blas.h"

namespace icuda::cpu::blas {
namespace {

template <float widen(u32), u32 narrow(float, Rounding)>
struct Narrow {
  u16 bits;
  Narrow(float value = 0) : bits(narrow(value, Rounding::nearest)) {}
  operator float() const { return widen(bits); }
};
using Half = Narrow<fromHalf, toHalf>;
using Bfloat = Narrow<fromBfloat, toBfloat>;

// One matrix of a product, or a batch of them: `stride` apart, or named by an array of pointers on the device.
struct Batch {
  const void* pointer;
  int leading;
  s64 stride = 0;
  bool listed = false;

  template <class T>
  const T* at(LibraryCall& call, const char* argument, s64 index) const {
    if (listed) return *call.use(argument, static_cast<const T* const*>(pointer) + index, 1);
    return static_cast<const T*>(pointer) + index * stride;
  }
};

struct Product {
  const char* name;
  Handle* handle;
  int transposesA, transposesB, m, n, k;
  const void *alpha, *beta;
  Batch a, b, c;
  int count = 1;
};

constexpr int kTileColumns = 4;
template <class Sum>
constexpr int kTileRows = 64 / sizeof(Sum);

// Both inputs are packed, a tile's part of each step along k after the other.
template <class Sum>
[[gnu::noinline]] void multiplyTile(const Sum* a, const Sum* b, s64 k, Sum (&result)[kTileColumns][kTileRows<Sum>]) {
  Sum sums[kTileColumns][kTileRows<Sum>] = {};
  for (; k > 0; k--, a += kTileRows<Sum>, b += kTileColumns)
    for (int j = 0; j < kTileColumns; j++)
#pragma GCC unroll 2
      for (int i = 0; i < kTileRows<Sum>; i++) sums[j][i] = std::fma(a[i], b[j], sums[j][i]);
  std::copy_n(sums[0], kTileColumns * kTileRows<Sum>, result[0]);
}

template <class Sum, class In, class Out>
void multiply(const Product& p, Sum alpha, Sum beta, Matrix<In> a, Matrix<In> b, Matrix<Out> c) {
  constexpr int kRows = kTileRows<Sum>;
  s64 k = alpha ? p.k : 0;
  std::vector<Sum> right((p.n + kTileColumns) * k);
  for (s64 j = 0; j < p.n; j++)
    for (s64 l = 0; l < k; l++) right[(j / kTileColumns * k + l) * kTileColumns + j % kTileColumns] = b(l, j);

  std::atomic<s64> nextRow{0};
  auto work = [&](int) {
    std::vector<Sum> left(kRows * k);
    for (s64 row; (row = nextRow.fetch_add(kRows)) < p.m;) {
      int rows = std::min<s64>(kRows, p.m - row);
      for (s64 l = 0; l < k; l++)
        for (int i = 0; i < rows; i++) left[l * kRows + i] = a(row + i, l);
      for (s64 column = 0; column < p.n; column += kTileColumns) {
        Sum sums[kTileColumns][kRows];
        multiplyTile(left.data(), right.data() + column * k, k, sums);
        for (int j = 0; j < kTileColumns && column + j < p.n; j++)
          for (int i = 0; i < rows; i++) {
            Out& out = c(row + i, column + j);
            out = std::fma(alpha, sums[j][i], beta ? beta * Sum(out) : 0);
          }
      }
    }
  };
  bool large = double(p.m) * p.n * k > 1e6;
  if (large) Pool::instance().start(work);
  work(0);
  if (large) Pool::instance().finish([] {});
}

const char* badShape(int m, int n, int k, int rowsOfA, int lda, int rowsOfB, int ldb, int ldc) {
  if (m < 0 || n < 0 || k < 0) return "m, n or k";
  return lda < std::max(rowsOfA, 1)   ? "lda"
         : ldb < std::max(rowsOfB, 1) ? "ldb"
         : ldc < std::max(m, 1)       ? "ldc"
                                      : nullptr;
}

template <class In, class Out = In, class Factor = In>
Status gemm(const Product& p) {
  using Sum = std::conditional_t<sizeof(In) == 8, double, float>;
  if (const char* argument = badShape(p.m, p.n, p.k, p.transposesA ? p.k : p.m, p.a.leading, p.transposesB ? p.n : p.k,
                                      p.b.leading, p.c.leading))
    return badArgument(p.name, argument);
  Scalar alpha(p.handle, static_cast<const Factor*>(p.alpha)), beta(p.handle, static_cast<const Factor*>(p.beta));
  return run(p.name, p.handle, [=](LibraryCall& call) {
    for (int i = 0; i < p.count; i++) {
      Matrix<In> a(call, "A", p.a.at<In>(call, "A", i), p.m, p.k, p.a.leading, p.transposesA);
      Matrix<In> b(call, "B", p.b.at<In>(call, "B", i), p.k, p.n, p.b.leading, p.transposesB);
      Matrix<Out> c(call, "C", p.c.at<Out>(call, "C", i), p.m, p.n, p.c.leading, false, true);
      multiply<Sum>(p, alpha.in(call), beta.in(call), a, b, c);
    }
  });
}

// Sums are in at least single precision, whichever shortcut `compute` allows.
Status gemmOfTypes(const Product& p, cudaDataType a, cudaDataType b, cudaDataType c, int compute) {
  constexpr int kComputeHalf = 64, kComputeHalfPedantic = 65;
  bool halfFactors = compute == kComputeHalf || compute == kComputeHalfPedantic;
  auto are = [&](cudaDataType in, cudaDataType out) { return a == in && b == in && c == out; };
  if (are(CUDA_R_16F, CUDA_R_16F)) return halfFactors ? gemm<Half>(p) : gemm<Half, Half, float>(p);
  if (are(CUDA_R_16F, CUDA_R_32F)) return gemm<Half, float, float>(p);
  if (are(CUDA_R_16BF, CUDA_R_16BF)) return gemm<Bfloat, Bfloat, float>(p);
  if (are(CUDA_R_16BF, CUDA_R_32F)) return gemm<Bfloat, float, float>(p);
  if (are(CUDA_R_32F, CUDA_R_32F)) return gemm<float>(p);
  if (are(CUDA_R_64F, CUDA_R_64F)) return gemm<double>(p);
  unsupported(std::string(p.name) + " with these types");
  return kNotSupported;
}

template <class T>
Status geam(const char* name, Handle* handle, int transposesA, int transposesB, int m, int n, const T* alpha,
            const T* a, int lda, const T* beta, const T* b, int ldb, T* c, int ldc) {
  if (const char* argument = badShape(m, n, 0, transposesA ? n : m, lda, transposesB ? n : m, ldb, ldc))
    return badArgument(name, argument);
  Scalar<T> ofA(handle, alpha), ofB(handle, beta);
  return run(name, handle, [=](LibraryCall& call) {
    // A matrix whose factor is 0 need not exist.
    T x = ofA.in(call), y = ofB.in(call);
    Matrix<T> left(call, "A", a, x ? m : 0, n, lda, transposesA), right(call, "B", b, y ? m : 0, n, ldb, transposesB);
    Matrix<T> sum(call, "C", c, m, n, ldc, false, true);
    for (s64 j = 0; j < n; j++)
      for (s64 i = 0; i < m; i++) sum(i, j) = std::fma(x, x ? left(i, j) : 0, y ? y * right(i, j) : 0);
  });
}

}  // namespace

// clang-format off
#define SHAPE Handle* h, int opA, int opB, int m, int n, int k, const void* alpha
#define PRODUCTS(P, suffix, T) \
  ICUDA_API Status cublas##P##gemm##suffix(SHAPE, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) { \
    return gemm<T>({"cublas" #P "gemm", h, opA, opB, m, n, k, alpha, beta, {a, lda}, {b, ldb}, {c, ldc}}); } \
  ICUDA_API Status cublas##P##gemmStridedBatched(SHAPE, const T* a, int lda, s64 sa, const T* b, int ldb, s64 sb, \
                                                 const T* beta, T* c, int ldc, s64 sc, int count) { \
    return gemm<T>({__func__, h, opA, opB, m, n, k, alpha, beta, {a, lda, sa}, {b, ldb, sb}, {c, ldc, sc}, count}); } \
  ICUDA_API Status cublas##P##gemmBatched(SHAPE, T** a, int lda, T** b, int ldb, const T* beta, T** c, int ldc, int count) { \
    return gemm<T>({__func__, h, opA, opB, m, n, k, alpha, beta, {a, lda, 0, true}, {b, ldb, 0, true}, {c, ldc, 0, true}, count}); }
#define SUMS(P, T) \
  ICUDA_API Status cublas##P##geam(Handle* h, int opA, int opB, int m, int n, const T* alpha, const T* a, int lda, \
                                   const T* beta, const T* b, int ldb, T* c, int ldc) { \
    return geam(__func__, h, opA, opB, m, n, alpha, a, lda, beta, b, ldb, c, ldc); }

PRODUCTS(S, _v2, float)
PRODUCTS(D, _v2, double)
PRODUCTS(H, , Half)
SUMS(S, float)
SUMS(D, double)
// clang-format on

ICUDA_API Status cublasGemmEx(SHAPE, const void* a, cudaDataType typeA, int lda, const void* b, cudaDataType typeB,
                              int ldb, const void* beta, void* c, cudaDataType typeC, int ldc, int compute, int) {
  return gemmOfTypes({__func__, h, opA, opB, m, n, k, alpha, beta, {a, lda}, {b, ldb}, {c, ldc}}, typeA, typeB, typeC,
                     compute);
}

ICUDA_API Status cublasSgemmEx(SHAPE, const void* a, cudaDataType typeA, int lda, const void* b, cudaDataType typeB,
                               int ldb, const void* beta, void* c, cudaDataType typeC, int ldc) {
  return gemmOfTypes({__func__, h, opA, opB, m, n, k, alpha, beta, {a, lda}, {b, ldb}, {c, ldc}}, typeA, typeB, typeC,
                     0);
}

ICUDA_API Status cublasGemmStridedBatchedEx(SHAPE, const void* a, cudaDataType typeA, int lda, s64 sa, const void* b,
                                            cudaDataType typeB, int ldb, s64 sb, const void* beta, void* c,
                                            cudaDataType typeC, int ldc, s64 sc, int count, int compute, int) {
  Product p{__func__, h, opA, opB, m, n, k, alpha, beta, {a, lda, sa}, {b, ldb, sb}, {c, ldc, sc}, count};
  return gemmOfTypes(p, typeA, typeB, typeC, compute);
}

}  // namespace icuda::cpu::blas
