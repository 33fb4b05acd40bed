// A weak stub for each library function that no other file defines. See src/device/cpu/libraries.ts.
#pragma once

extern "C" void icuda_missing_function(const char* name);

#define MISSING(name, status)                                                            \
  extern "C" [[gnu::weak, gnu::visibility("default"), gnu::optimize("O0")]] int name() { \
    icuda_missing_function(#name);                                                       \
    return status;                                                                       \
  }
