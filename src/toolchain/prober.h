#pragma once

#include "system/environment.h"

namespace bridle {

/// Asks a program a question once, and keeps the answer under that program's identity.
class Prober {
 public:
  Prober() = default;
  Prober(std::string cache_folder, Environment environment)
      : folder_(std::move(cache_folder)), environment_(std::move(environment)) {}

  /// Stdout and then stderr of `command`. A failure is an error, and is not kept.
  Expected<std::string> answer(const Words& command, const EnvironmentChanges& changes = {}) const;

  /// For a question about this node's hardware: kept until the node restarts, and empty after a failure.
  std::string answer_for_node(const Words& command) const;

 private:
  Expected<std::string> remembered(const Words& command, std::string key,
                                   llvm::function_ref<Expected<std::string>()> find_out) const;

  std::string folder_;
  Environment environment_;
};

/// The first group of `pattern` in `text`, where "^" and "$" match at each line; empty without a match.
std::string capture(StringRef pattern, StringRef text);

}  // namespace bridle
