// Reaches the C library's function of the same name as one that a preloaded library defines.
#pragma once

#include <stddef.h>

/// In the first library after this one that has it; null where none has. It does not allocate.
void* next_function(const char* name);

#define NEXT(name)                                                    \
  __extension__({                                                     \
    static __typeof__(name)* next;                                    \
    if (next == NULL) next = (__typeof__(name)*)next_function(#name); \
    next;                                                             \
  })

#define EXPORTED __attribute__((visibility("default")))
/// Exports `function` under a second name.
#define ALIAS(name, function) __asm__(".globl " #name "\n.set " #name ", " #function)
