// With only <cmath>, a bare g++ finds the C library's abs(int).
#include <cmath>
#include <cstdio>

int main() { std::printf("%g\n", static_cast<double>(abs(-1.5))); }
