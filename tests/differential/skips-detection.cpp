#include <cstdio>

template <class Value>
auto has_rsqrt(Value value, int) -> decltype(rsqrt(value), true) {
  return true;
}
template <class Value>
bool has_rsqrt(Value, long) {
  return false;
}

int main() { std::printf("%d\n", has_rsqrt(4.0, 0)); }
