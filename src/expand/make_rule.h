#pragma once

#include "system/basics.h"

namespace bridle {

/// A file name as a make rule needs it.
std::string make_quote(StringRef path);

/// The files that the rules of a dependency file depend on, each once.
Words prerequisites_in(StringRef rules);

}  // namespace bridle
