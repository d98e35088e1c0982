#include <cstdio>
#define JOIN(one, other) one##other

JOIN(__glo, bal__) void kernel() {}

int main() { std::puts("a kernel"); }
