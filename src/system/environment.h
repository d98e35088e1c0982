#pragma once

#include <map>

#include "system/basics.h"

namespace bridle {

/// Variables to set, or with no value to unset.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

/// Environment variables as a value, so that nothing reads or changes the process's own.
class Environment {
 public:
  explicit Environment(Words entries = {}) : entries_(std::move(entries)) {}
  static Environment of_this_process();

  /// An empty variable counts as unset.
  std::string get(StringRef name, StringRef otherwise = "") const;
  bool has(StringRef name) const { return !get(name).empty(); }
  Environment with(const EnvironmentChanges& changes) const;
  const Words& entries() const { return entries_; }

 private:
  Words entries_;
};

}  // namespace bridle
