#include <cstdio>
#define JOIN(one, other) one##other

#if 0
#elif JOIN(__CUDA_, ARCH__) > 0
#warning only the device pass is here
#endif

int main() { std::puts("two passes"); }
