// Does what dlsym(RTLD_NEXT) would. Before glibc 2.34 that allocates, and so hangs a program whose allocator
// calls a wrapper, as jemalloc in cicc and tcmalloc do. It also finds a function's oldest version there.
#include "next_function.h"

#include <link.h>
#include <stdbool.h>

// The loader's list of libraries, by glibc's name and by musl's.
#pragma weak _r_debug
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern struct r_debug* _dl_debug_addr __attribute__((weak));

enum { hidden_version = 0x8000 };

// A sanitizer calls in while it starts, when its own strcmp does not work yet.
static bool is_same_text(const char* one, const char* other) {
  while (*one != '\0' && *one == *other) {
    ++one;
    ++other;
  }
  return *one == *other;
}

// Some loaders relocate the dynamic section, and others do not.
static const void* table_of(const struct link_map* library, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = library->l_ld; entry != NULL && entry->d_tag != DT_NULL; ++entry) {
    const ElfW(Addr) address = entry->d_un.d_ptr;
    const ElfW(Addr) base = address < library->l_addr ? library->l_addr : 0;
    if (entry->d_tag == tag) return (const void*)(base + address);  // NOLINT(performance-no-int-to-ptr)
  }
  return NULL;
}

static void* function_in(const struct link_map* library, const char* name) {
  const uint32_t* hashes = table_of(library, DT_GNU_HASH);
  const ElfW(Sym)* symbols = table_of(library, DT_SYMTAB);
  const ElfW(Half)* versions = table_of(library, DT_VERSYM);
  const char* names = table_of(library, DT_STRTAB);
  if (hashes == NULL || symbols == NULL || names == NULL) return NULL;
  uint32_t hash = 5381;
  for (const char* letter = name; *letter != '\0'; ++letter) hash = (hash * 33) + (unsigned char)*letter;
  // The table starts with the number of buckets, the first hashed symbol, and the size of a Bloom filter.
  const uint32_t* buckets = hashes + 4 + (hashes[2] * (sizeof(ElfW(Addr)) / sizeof *hashes));
  const uint32_t* chain = buckets + hashes[0];
  for (uint32_t index = buckets[hash % hashes[0]]; index != 0; ++index) {
    const ElfW(Sym)* symbol = &symbols[index];
    const bool is_default = versions == NULL || (versions[index] & hidden_version) == 0;
    if (is_default && symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
        is_same_text(names + symbol->st_name, name))
      return (void*)(library->l_addr + symbol->st_value);  // NOLINT(performance-no-int-to-ptr)
    if ((chain[index - hashes[1]] & 1) != 0) break;
  }
  return NULL;
}

void* next_function(const char* name) {
  bool is_later = false;
  for (const struct link_map* library = (&_r_debug != NULL ? &_r_debug : _dl_debug_addr)->r_map;
       library != NULL; library = library->l_next) {
    void* found = is_later ? function_in(library, name) : NULL;
    if (found != NULL) return found;
    is_later |= library->l_ld == _DYNAMIC;
  }
  return NULL;
}
