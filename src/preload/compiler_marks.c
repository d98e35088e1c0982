#include "compiler_marks.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "word_list.h"

// All marks are looked for in one part before the next, so that the search ends at the first of any.
enum { part_size = 256 * 1024, longest_mark = 64 };

static bool has_companion(const char* real_path) {
  const int folder_size = (int)(basename(real_path) - real_path);
  for (const char* name = companions; *name != '\0'; name = after_word(name)) {
    char path[PATH_MAX + longest_mark];
    (void)snprintf(path, sizeof path, "%.*s%.*s", folder_size, real_path, (int)word_size(name), name);
    if (access(path, F_OK) == 0) return true;
  }
  return false;
}

static bool holds_mark(const char* bytes, size_t size) {
  for (size_t start = 0; start < size; start += part_size) {
    const size_t rest = size - start;
    const size_t searched = rest < part_size + longest_mark ? rest : part_size + longest_mark;
    if (holds_listed(marks, bytes + start, searched)) return true;
  }
  return false;
}

bool is_real_compiler(const char* real_path) {
  if (has_companion(real_path)) return true;
  const int file = open(real_path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const off_t size = lseek(file, 0, SEEK_END);
  char* bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  close(file);
  if (bytes == MAP_FAILED) return false;
  const bool found = holds_mark(bytes, (size_t)size);
  munmap(bytes, (size_t)size);
  return found;
}
