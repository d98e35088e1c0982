// With -g and wave-reduced atomics, the pass "SI Whole Quad Mode" of clang 15 crashes on this kernel.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void tally(const double* in, int* bins, int flag) {
  int t = __builtin_amdgcn_workitem_id_x();
  long ticket = in[t];
  long weight = in[t];
  double count = bins[t];
  bool extra = flag;
  weight = count;
  ticket = __atomic_fetch_add(bins, (int)weight, __ATOMIC_RELAXED);
  for (int i = 0; i < count; i++) {
  }
  bins[t] = ticket + weight + count + extra;
}

int main() {
  int devices = 0;
  if (hipGetDeviceCount(&devices) != hipSuccess || devices == 0) return std::puts("no GPU"), 0;
  std::printf("%d GPUs\n", devices);
}
