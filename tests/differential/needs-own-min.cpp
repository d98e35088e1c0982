#include <cstdio>

template <class Value>
Value min(Value, Value) {
  return 42;
}

int main(int count, char**) { std::printf("%u\n", min(count + 0u, 7u)); }
