#include "own_memory.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "observer.h"

enum { max_regions = 4096 };

// It has a mapping of its own, with the result behind it, so that neither is searched.
struct Scratch {
  char maps[1 << 20];
  char command[1 << 20];
  struct MemoryRegion regions[max_regions];
  size_t region_count;
};

// Zero where the file cannot be read whole.
static size_t read_whole(const char* path, char* text, size_t room) {
  const int file = open_quietly(path, O_RDONLY, 0);
  size_t size = 0;
  ssize_t count = 0;
  do {
    count = read(file, text + size, room - 1 - size);
    if (count > 0) size += (size_t)count;
  } while (count > 0);
  close(file);
  return count == 0 && size + 1 < room ? size : 0;
}

// Reads hexadecimal digits, and moves `text` past the character that ends them.
static char* take_address(const char** text) {
  uintptr_t address = 0;
  for (; **text != '-' && **text != ' '; ++*text) {
    const int digit = **text <= '9' ? **text - '0' : **text - 'a' + 10;
    address = (address * 16) + (uintptr_t)digit;
  }
  ++*text;
  return (char*)address;  // NOLINT(performance-no-int-to-ptr)
}

static void add_region(struct Scratch* scratch, char* start, char* end) {
  struct MemoryRegion* next = scratch->regions + scratch->region_count;
  if (start >= end || scratch->region_count == max_regions) return;
  // A string may run from one mapping into the next, as from the last page of a file's data into its .bss.
  if (scratch->region_count > 0 && next[-1].end == start) {
    next[-1].end = end;
    return;
  }
  *next = (struct MemoryRegion){.start = start, .end = end};
  ++scratch->region_count;
}

// A line of /proc/self/maps starts like "7f12a000-7f12b000 rw-p".
static void add_mapping(struct Scratch* scratch, const char* line, const struct MemoryRegion* own,
                        char* stack_start) {
  char* start = take_address(&line);
  char* const end = take_address(&line);
  if (strncmp(line, "rw", 2) != 0 || line[3] != 'p') return;
  if (start <= stack_start && stack_start < end) start = stack_start;
  // The kernel joins neighbouring mappings.
  if (start <= own->start && own->start < end) {
    add_region(scratch, start, own->start);
    start = own->end;
  }
  add_region(scratch, start, end);
}

const struct Placeholders* search_own_memory(const void* stack_start, const char* old_end) {
  const size_t size = sizeof(struct Scratch) + size_of_placeholders();
  char* const room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return NULL;
  struct Scratch* scratch = (struct Scratch*)room;
  struct Placeholders* found = (struct Placeholders*)(scratch + 1);
  const size_t command_size = read_whole("/proc/self/cmdline", scratch->command, sizeof scratch->command);
  if (command_size == 0 || read_whole("/proc/self/maps", scratch->maps, sizeof scratch->maps) == 0)
    return NULL;
  const struct MemoryRegion own = {.start = room, .end = room + size};
  for (const char* line = scratch->maps; strchr(line, '\n') != NULL; line = strchr(line, '\n') + 1)
    add_mapping(scratch, line, &own, (char*)stack_start);
  const struct PlaceholderSearch search = {.regions = scratch->regions,
                                           .region_count = scratch->region_count,
                                           .command = scratch->command,
                                           .command_size = command_size,
                                           .ends_file_name = ends_name_of_early_file,
                                           .old_end = old_end};
  return scratch->region_count < max_regions && find_placeholders(found, &search) ? found : NULL;
}
