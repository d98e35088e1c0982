#include <cstdio>

int main() {
#ifdef __forceinline__
  std::puts("defined");
#endif
}
