// CUDA has j0(float), where the C library has only j0(double).
#include <cmath>
#include <cstdio>

int main() { std::printf("%zu %zu\n", sizeof j0(1.0f), sizeof exp10(1.0f)); }
