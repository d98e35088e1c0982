// Names that CUDA has too, in places where its own are not chosen.
#include <algorithm>
#include <any>
#include <cstdio>
#include <memory>

namespace mine {
struct any {
  static int max() { return 3; }
};
double norm(double value) { return value * value; }
}  // namespace mine

int main() {
  using std::min;
  std::printf("%d %g %d\n", std::max(mine::any::max(), 2), mine::norm(3), min(*std::make_shared<int>(4), 5));
}
