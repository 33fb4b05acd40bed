#pragma once

namespace icuda {

// The library's one instance of T, made on first use. It is never destroyed, since the user's static destructors still
// call the CUDA runtime.
template <class T>
T& neverDestroyed() {
  static T& instance = *new T;
  return instance;
}

}  // namespace icuda
