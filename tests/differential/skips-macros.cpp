#include <cstdio>

int main() {
#if defined(__CUDACC__) && defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__) && __has_include(<cuda.h>)
  std::printf("%d %d %ld\n", __CUDACC_VER_MAJOR__, __CUDA_ARCH_LIST__, __cplusplus);
#endif
#if defined(__STRICT_ANSI__) && defined(INT_MAX) && defined(M_PI)
  std::printf("%zu\n", strlen("declared unasked"));
#endif
}
