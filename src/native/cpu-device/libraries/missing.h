// Stands for a library function until another file defines it. See ../../libraries.ts.
#pragma once

extern "C" void icuda_missing_function(const char* name);

#define MISSING(name, status)                                                            \
  extern "C" [[gnu::weak, gnu::visibility("default"), gnu::optimize("O0")]] int name() { \
    icuda_missing_function(#name);                                                       \
    return status;                                                                       \
  }
