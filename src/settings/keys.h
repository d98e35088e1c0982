#pragma once

#include "settings/settings.h"

namespace bridle {

/// A setting with one value. Its TOML key, variable and flag all come from `name`.
struct Key {
  StringRef name;
  StringRef summary;
  /// A relative path in `value` starts at `folder`.
  Error (*set)(Settings& settings, StringRef value, const std::string& folder);
};

ArrayRef<Key> setting_keys();

}  // namespace bridle
