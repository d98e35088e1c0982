// Gives a forked compiler the names of its own file. See placeholders.c.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Where the search takes place.
struct PlaceholderSearch {
  /// Memory that is searched whole. Each region starts and ends at a multiple of a pointer's size, and they
  /// rise.
  const struct MemoryRegion* regions;
  size_t region_count;
  /// The arguments that the compiler was started with, each ended by NUL.
  const char* command;
  size_t command_size;
  /// Whether a text is the end of the name of a file that the compiler has made.
  bool (*ends_file_name)(const char* text);
  /// Each pointer to this is changed too. Null for none.
  const char* old_end;
};

struct MemoryRegion {
  char* start;
  char* end;
};

/// What a search has found. Its memory must be zero at first, and lie outside the regions.
struct Placeholders;
size_t size_of_placeholders(void);

/// Finds each placeholder, and each pointer and length that replacing it would change. False where they are
/// too many.
bool find_placeholders(struct Placeholders* found, const struct PlaceholderSearch* search);

/// `values` has a text for each placeholder's number, which is shorter than a placeholder. `new_end` takes
/// the place of `old_end`.
void replace_placeholders(const struct Placeholders* found, const char* const* values, const char* new_end);

#ifdef __cplusplus
}
#endif
