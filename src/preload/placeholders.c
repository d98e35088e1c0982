// Gives a forked compiler the names of its own file. The parked one was started with long placeholders, and
// has copied them wherever it liked. A placeholder has 200 bytes: the mark, a letter for its number, padding.
//
//     /tmp/Zq9Bridleaxxx...xxx/Zq9Bridlebxxx...xxx.ii\0
//          ^ start of the string, as it is kept here  ^ end
//
// A value is shorter, so the string shrinks in place, and the bytes before the first placeholder stay where
// they are. Pointers into the rest, and lengths, must follow. These are the layouts that are known:
//
//     C string                                 pointer
//     libstdc++ string, llvm::StringRef        pointer | length
//     libc++ string                            length | pointer
//     old libstdc++ string, llvm::StringMap    length | up to 7 words | the letters themselves
//
// Old copies also lie in memory that is free, or not yet written, next to data that is in use. So a string
// changes only if it is whole; and a number only if it is that string's very length. Whatever is missed
// still holds the mark, which bridle then finds in the output, and it runs the stage again plainly.
//
// Searching takes long, so the parked compiler does it once. Each fork only applies the result.
#include "placeholders.h"

#include <stdint.h>
#include <string.h>

#include "protocol.h"

enum {
  mark_size = sizeof PLACEHOLDER_MARK - 1,
  max_strings = 4096,
  max_fixes = 16384,
  longest_string = 4096,
  header_words = 8,
  page_bits = 12,
  page_filter_size = 1 << 16,
};

// From the first placeholder of a C string to its NUL.
struct String {
  char* start;
  char* end;
};

// A word of memory that must change.
struct Fix {
  enum { fix_pointer, fix_length, fix_end_of_input } kind;
  uintptr_t* word;
  const struct String* string;
  // The pointer is `to`, and the length is the distance from `from` to `to`.
  const char* from;
  const char* to;
};

struct Placeholders {
  // In rising order.
  struct String strings[max_strings];
  size_t string_count;
  struct Fix fixes[max_fixes];
  size_t fix_count;
  // True for each page, modulo the size, that may hold a part of a string. Most words point elsewhere.
  bool pages[page_filter_size];
};

size_t size_of_placeholders(void) { return sizeof(struct Placeholders); }

// The number of the placeholder that starts at `text`, or -1.
static int placeholder_at(const char* text, const char* end) {
  if (end - text < placeholder_size || memcmp(text, PLACEHOLDER_MARK, mark_size) != 0) return -1;
  for (const char* padding = text + mark_size + 1; padding < text + placeholder_size; ++padding) {
    if (*padding != 'x') return -1;
  }
  const int number = text[mark_size] - 'a';
  return number >= 0 && number < max_placeholders ? number : -1;
}

static bool is_end_of_placeholder(const struct String* string, const char* address) {
  return address - string->start >= placeholder_size &&
         placeholder_at(address - placeholder_size, string->end) >= 0;
}

static bool is_text(const char* start, const char* end) {
  for (const char* letter = start; letter < end; ++letter) {
    if ((unsigned char)*letter < ' ') return false;
  }
  return true;
}

static void add_fix(struct Placeholders* found, struct Fix fix) {
  if (found->fix_count == max_fixes) return;
  found->fixes[found->fix_count] = fix;
  ++found->fix_count;
}

// Whether the compiler could have meant this string, as opposed to the rest of an old one that other data
// now follows.
static bool is_whole(const struct String* string, const struct PlaceholderSearch* search) {
  size_t size = (size_t)(string->end - string->start);
  if (size == placeholder_size) return true;
  // A folder ends with a placeholder in the middle of an argument. Anything else must end where that does.
  if (!is_end_of_placeholder(string, string->end)) ++size;
  return memmem(search->command, search->command_size, string->start, size) != NULL ||
         search->ends_file_name(string->start);
}

// The last layout. The letters start at a multiple of a word's size, at or before the first placeholder.
static void find_length_in_header(struct Placeholders* found, const struct String* string,
                                  const struct MemoryRegion* region) {
  char* letters = string->start - ((uintptr_t)string->start % sizeof(uintptr_t));
  while (letters - region->start >= (ptrdiff_t)(header_words * sizeof(uintptr_t)) &&
         string->start - letters < longest_string && is_text(letters, string->start)) {
    uintptr_t* const end_of_header = (uintptr_t*)letters;
    for (uintptr_t* word = end_of_header - header_words; word < end_of_header; ++word) {
      if (*word != (uintptr_t)(string->end - letters)) continue;
      add_fix(found,
              (struct Fix){
                  .kind = fix_length, .word = word, .string = string, .from = letters, .to = string->end});
    }
    letters -= sizeof(uintptr_t);
  }
}

static void add_string(struct Placeholders* found, struct String string, const struct MemoryRegion* region) {
  struct String* kept = &found->strings[found->string_count];
  *kept = string;
  ++found->string_count;
  find_length_in_header(found, kept, region);
  // A pointer may lead to letters before the first placeholder.
  const uintptr_t first_page = ((uintptr_t)string.start - longest_string) >> page_bits;
  const uintptr_t last_page = (uintptr_t)string.end >> page_bits;
  for (uintptr_t page = first_page; page <= last_page; ++page) found->pages[page % page_filter_size] = true;
}

static void find_strings(struct Placeholders* found, const struct MemoryRegion* region,
                         const struct PlaceholderSearch* search) {
  char* rest = region->start;
  while (found->string_count < max_strings) {
    char* const start = memmem(rest, (size_t)(region->end - rest), PLACEHOLDER_MARK, mark_size);
    if (start == NULL) return;
    const size_t room = (size_t)(region->end - start);
    const struct String string = {.start = start,
                                  .end = memchr(start, '\0', room < longest_string ? room : longest_string)};
    if (string.end != NULL && placeholder_at(start, string.end) >= 0 && is_whole(&string, search)) {
      add_string(found, string, region);
      rest = string.end;
    } else {
      rest = start + 1;
    }
  }
}

static const struct String* first_string_ending_after(const struct Placeholders* found, const char* address) {
  size_t low = 0;
  size_t high = found->string_count;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (found->strings[middle].end < address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < found->string_count ? &found->strings[low] : NULL;
}

// The string to whose letters `target` leads, or to one of whose later placeholders; else null.
static const struct String* string_pointed_to(const struct Placeholders* found, const char* target,
                                              const struct PlaceholderSearch* search) {
  if (!found->pages[((uintptr_t)target >> page_bits) % page_filter_size]) return NULL;
  const struct String* string = first_string_ending_after(found, target);
  if (string == NULL) return NULL;
  if (target > string->start) return placeholder_at(target, string->end) >= 0 ? string : NULL;
  if ((uintptr_t)string->start - (uintptr_t)target > longest_string) return NULL;
  // Any number can look like a pointer, so it may lie before the memory that is there.
  for (const struct MemoryRegion* region = search->regions; region < search->regions + search->region_count;
       ++region) {
    if (region->start <= target && string->start < region->end)
      return is_text(target, string->start) ? string : NULL;
  }
  return NULL;
}

// The word beside the pointer at `word` that holds its length; else null.
static uintptr_t* length_beside(uintptr_t* word, const char* target, const struct String* string,
                                const struct MemoryRegion* region) {
  const uintptr_t whole = (uintptr_t)(string->end - target);
  if ((char*)(word + 1) < region->end) {
    const uintptr_t after = word[1];
    // A StringRef to a folder ends inside the string.
    const bool is_folder =
        after >= placeholder_size && after < whole && is_end_of_placeholder(string, target + after);
    if (after == whole || is_folder) return word + 1;
  }
  if ((char*)word > region->start && word[-1] == whole) return word - 1;
  return NULL;
}

static void find_pointers(struct Placeholders* found, const struct MemoryRegion* region,
                          const struct PlaceholderSearch* search) {
  for (uintptr_t* word = (uintptr_t*)region->start; word < (uintptr_t*)region->end; ++word) {
    const char* target = *(const char**)word;
    if (target != NULL && target == search->old_end)
      add_fix(found, (struct Fix){.kind = fix_end_of_input, .word = word});
    const struct String* string = string_pointed_to(found, target, search);
    if (string == NULL) continue;
    uintptr_t* length = length_beside(word, target, string, region);
    if (length == NULL) continue;
    add_fix(
        found,
        (struct Fix){
            .kind = fix_length, .word = length, .string = string, .from = target, .to = target + *length});
    if (target > string->start)
      add_fix(found, (struct Fix){.kind = fix_pointer, .word = word, .string = string, .to = target});
  }
}

bool find_placeholders(struct Placeholders* found, const struct PlaceholderSearch* search) {
  for (size_t index = 0; index < search->region_count; ++index)
    find_strings(found, &search->regions[index], search);
  for (size_t index = 0; index < search->region_count; ++index)
    find_pointers(found, &search->regions[index], search);
  return found->string_count < max_strings && found->fix_count < max_fixes;
}

// Where the letter at `address` will be, once the string has shrunk.
static uintptr_t moved(const struct String* string, const char* address, const char* const* values) {
  uintptr_t result = (uintptr_t)address;
  for (const char* place = string->start; address - place >= placeholder_size; ++place) {
    const int number = placeholder_at(place, string->end);
    if (number >= 0) result -= placeholder_size - strlen(values[number]);
  }
  return result;
}

static uintptr_t new_word(const struct Fix* fix, const char* const* values, const char* new_end) {
  if (fix->kind == fix_end_of_input) return (uintptr_t)new_end;
  const uintptr_t to = moved(fix->string, fix->to, values);
  if (fix->kind == fix_pointer) return to;
  return to - moved(fix->string, fix->from, values);
}

static void shrink(const struct String* string, const char* const* values) {
  char* to = string->start;
  const char* from = string->start;
  while (from < string->end) {
    const int number = placeholder_at(from, string->end);
    if (number < 0) {
      *to++ = *from++;
      continue;
    }
    const size_t size = strlen(values[number]);
    memcpy(to, values[number], size);
    to += size;
    from += placeholder_size;
  }
  *to++ = '\0';
  // A length that was missed now takes in marks, which bridle will find.
  for (size_t index = 0; to < string->end; ++index) *to++ = PLACEHOLDER_MARK[index % mark_size];
}

void replace_placeholders(const struct Placeholders* found, const char* const* values, const char* new_end) {
  // The words first, because `moved` reads the old strings.
  for (const struct Fix* fix = found->fixes; fix < found->fixes + found->fix_count; ++fix)
    *fix->word = new_word(fix, values, new_end);
  for (const struct String* string = found->strings; string < found->strings + found->string_count; ++string)
    shrink(string, values);
}
