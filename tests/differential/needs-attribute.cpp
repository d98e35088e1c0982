#include <cstdio>
#define ON(place) __attribute__((place))

ON(global) void kernel() {}

int main() { std::puts("a kernel"); }
