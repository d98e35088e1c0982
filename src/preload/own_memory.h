// Searches the memory of this process for placeholders.
#pragma once

#include "placeholders.h"

/// The stack counts from `stack_start` up. Null where the search cannot be done, or finds too many.
const struct Placeholders* search_own_memory(const void* stack_start, const char* old_end);
