// Read before the host code that nvcc generates. A cell's initialisers launch kernels, so nvcc's own initialiser, which
// registers those kernels, must run before them. The compiler keeps this priority when nvcc declares the function
// again.
#ifndef __CUDACC__
#pragma GCC system_header
static void __sti____cudaRegisterAll(void) __attribute__((__constructor__(101), __unused__));
#endif
