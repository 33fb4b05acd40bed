// std::sqrtf and its kin are standard C++17, but libstdc++ has them only since GCC 14.
#pragma GCC system_header

#ifdef __cplusplus
#include <math.h>

// clang-format off
namespace std {
using ::acosf; using ::asinf; using ::atanf; using ::atan2f; using ::ceilf; using ::cosf;
using ::coshf; using ::expf; using ::fabsf; using ::floorf; using ::fmodf; using ::frexpf;
using ::ldexpf; using ::logf; using ::log10f; using ::modff; using ::powf;
using ::sinf; using ::sinhf; using ::sqrtf; using ::tanf; using ::tanhf;
using ::acosl; using ::asinl; using ::atanl; using ::atan2l; using ::ceill; using ::cosl;
using ::coshl; using ::expl; using ::fabsl; using ::floorl; using ::fmodl; using ::frexpl;
using ::ldexpl; using ::logl; using ::log10l; using ::modfl; using ::powl;
using ::sinl; using ::sinhl; using ::sqrtl; using ::tanl; using ::tanhl;
}  // namespace std
// clang-format on
#endif
