#pragma once

#include <map>

#include "system/basics.h"

namespace bridle {

/// The words after one of bridle's own commands: options, and at most one folder.
struct Options {
  std::map<std::string, std::string> values;
  std::string folder;

  bool has(const std::string& name) const { return values.contains(name); }
};

/// Each of `with_value` takes one, after a blank or "=".
Expected<Options> read_options(StringRef command, const Words& words, const Words& switches,
                               const Words& with_value = {});

}  // namespace bridle
