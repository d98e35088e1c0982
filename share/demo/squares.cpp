// Under NDEBUG, nvcc stops at "unexpected number of captures": only its host pass sees the lambda use `limit`.
#include <cassert>
#include <cstdio>
#include <cstdlib>

// A common idiom: assert() on the device, a check that always runs on the host.
#ifdef __CUDA_ARCH__
#define REQUIRE(condition) assert(condition)
#else
#define REQUIRE(condition) ((condition) ? (void)0 : std::abort())
#endif

template <class Body> __global__ void each(Body body) { body(threadIdx.x); }

template <int Width> void fill(int* out, int limit) {
    each<<<1, Width>>>([=] __device__(int i) {
        REQUIRE(i < limit);
        out[i] = i * i;
    });
}

int main() {
    int* out = nullptr;
    if (cudaMallocManaged(&out, 8 * sizeof(int)) != cudaSuccess) return std::puts("no GPU"), 0;
    fill<8>(out, 4);  // would trip the assertion, were it evaluated
    if (cudaDeviceSynchronize() != cudaSuccess) return std::puts("assertion ran"), 1;
    std::printf("%d\n", out[7]);
    return out[7] != 49;
}
