// LLVM Support and glob() can look users up to expand "~", which would pull name-service modules into a
// static executable. bridle never asks for that, so the linker sends those calls here.
#include <pwd.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
int __wrap_getpwnam_r(const char* /*name*/, passwd* /*entry*/, char* /*buffer*/, size_t /*size*/,
                      passwd** found) {
  *found = nullptr;
  return 0;
}

int __wrap_getpwuid_r(uid_t /*user*/, passwd* /*entry*/, char* /*buffer*/, size_t /*size*/, passwd** found) {
  *found = nullptr;
  return 0;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
