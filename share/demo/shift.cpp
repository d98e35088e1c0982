// At -O2, clang folds the lane shift into the conversion, and then rejects the instruction that it made.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void shift(const int* in, double* out) {
  int left = __builtin_amdgcn_update_dpp(0, in[threadIdx.x], 0x111, 15, 15, true);
  out[threadIdx.x] = left;
}

int main() {
  int devices = 0;
  if (hipGetDeviceCount(&devices) != hipSuccess || devices == 0) return std::puts("no GPU"), 0;
  std::printf("%d GPUs\n", devices);
}
