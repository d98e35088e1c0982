#include <cstdio>

#if defined(SOME_OTHER_GPU)
#elif defined(CUDA_DOUBLE_MATH_FUNCTIONS)
#warning only the device pass is here
#endif

int main() { std::puts("two passes"); }
