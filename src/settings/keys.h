#pragma once

#include "settings/settings.h"

namespace bridle {

/// A setting with one value. Its TOML key, variable and flag all come from `name`.
struct Key {
  StringRef name;
  /// Its value where nothing sets it; in brackets where that is not a value that could be written.
  StringRef otherwise;
  StringRef summary;
  /// A relative path in `value` starts at `folder`.
  Error (*set)(Settings& settings, StringRef value, const std::string& folder);
};

ArrayRef<Key> setting_keys();

}  // namespace bridle
