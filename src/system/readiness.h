#pragma once

#include <chrono>

#include "system/basics.h"

namespace bridle {

/// Returns once one of `descriptors` can be read or has been closed, or `patience` is over. Negative
/// ones are passed over.
void wait_until_readable(ArrayRef<int> descriptors, std::chrono::steady_clock::duration patience);

}  // namespace bridle
