// Tells a compiler from a program that only has such a name, without running it.
#pragma once

#include <stdbool.h>

/// `real_path` is that of the running program. See `marks` in config/entry.toml.
bool is_real_compiler(const char* real_path);
