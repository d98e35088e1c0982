// A compiler that returns at once, so that only its caller's cost is left to measure. Questions, such as
// --version, go to the program that REAL_COMPILER names.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

int main(int count, char** arguments) {
  const auto has = [&](std::string_view word) {
    return std::find(arguments, arguments + count, word) != arguments + count;
  };
  if ((has("-o") || has("-optf")) && !has("--dryrun")) return 0;
  arguments[0] = std::getenv("REAL_COMPILER");
  if (arguments[0] != nullptr) ::execv(arguments[0], arguments);
  return 127;
}
