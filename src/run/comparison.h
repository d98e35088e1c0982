#pragma once

#include <map>

#include "system/basics.h"

namespace bridle {

/// All that a user can see of one compile.
struct CompileResult {
  int status = 0;
  /// By path, with the two streams under the names "stdout" and "stderr".
  std::map<std::string, std::string> files;
};

/// Each in a few words; none where the two are the same but for what config/verify.toml lists. `verify` and
/// the differential tests both go by this.
Words differences_between(const CompileResult& own, const CompileResult& compilers);

}  // namespace bridle
