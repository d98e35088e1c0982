#include <cstdio>

int main() {
#if 0
#elif CUDART_VERSION > 0
  std::puts("the runtime's header was included");
#endif
}
