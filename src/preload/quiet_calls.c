#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "observer.h"

char* find_variable(const char* name) {
  const size_t size = strlen(name);
  for (char** entry = environ; entry != NULL && *entry != NULL; ++entry) {
    if (strncmp(*entry, name, size) == 0 && (*entry)[size] == '=') return *entry + size + 1;
  }
  return NULL;
}

const char* variable(const char* name) {
  const char* value = find_variable(name);
  return value == NULL ? "" : value;
}

// strtoul has a new symbol since glibc 2.38.
unsigned long number_at(const char* text, const char** rest) {
  unsigned long number = 0;
  for (; *text >= '0' && *text <= '9'; ++text) number = (number * 10) + (unsigned long)(*text - '0');
  if (*text == ' ') ++text;
  if (rest != NULL) *rest = text;
  return number;
}

// Only glibc 2.33 and later have the stat family as functions, so the kernel is asked directly.
int stat_at(int folder, const char* path, struct stat* status, int flags) {
  return (int)syscall(SYS_newfstatat, folder, path, status, flags);
}

int open_quietly(const char* path, int flags, mode_t mode) {
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

bool is_same_inode(const struct stat* one, const struct stat* other) {
  return one->st_ino == other->st_ino && one->st_dev == other->st_dev;
}
