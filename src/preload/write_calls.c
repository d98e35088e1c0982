// Notices a file that could not be written whole, as under a quota. Some stages do not, and end with status
// 0.
#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "observer.h"

// These are the C library's names, and its headers name their parameters differently.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage)

enum { max_streams = 32 };
static FILE* streams[max_streams];

static bool means_lost_data(int problem) {
  return problem == ENOSPC || problem == EDQUOT || problem == EFBIG || problem == EIO;
}

// Empty where the descriptor is no regular file.
static void find_name(int descriptor, char name[PATH_MAX]) {
  struct stat status;
  char link[32];
  *name = '\0';
  if (stat_at(descriptor, "", &status, AT_EMPTY_PATH) != 0 || !S_ISREG(status.st_mode)) return;
  (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  const long size = syscall(SYS_readlinkat, AT_FDCWD, link, name, PATH_MAX - 1);
  if (size > 0) {
    name[size] = '\0';
  } else {
    (void)snprintf(name, PATH_MAX, "a file");
  }
}

static void note_lost_data(const char* name, int problem) {
  char number[16];
  (void)snprintf(number, sizeof number, "%d", problem);
  if (*name != '\0') note(event_write_failed, name, number);
}

static void note_failed_write(int descriptor, int problem) {
  const int saved = errno;
  char name[PATH_MAX];
  find_name(descriptor, name);
  note_lost_data(name, problem);
  errno = saved;
}

static ssize_t checked(int descriptor, ssize_t result) {
  if (result < 0 && means_lost_data(errno)) note_failed_write(descriptor, errno);
  return result;
}

EXPORTED ssize_t write(int descriptor, const void* bytes, size_t size) {
  return checked(descriptor, NEXT(write)(descriptor, bytes, size));
}

EXPORTED ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  return checked(descriptor, NEXT(pwrite)(descriptor, bytes, size, offset));
}
ALIAS(pwrite64, pwrite);

EXPORTED ssize_t writev(int descriptor, const struct iovec* parts, int count) {
  return checked(descriptor, NEXT(writev)(descriptor, parts, count));
}

// A file server may refuse the data only now, when the descriptor has lost its name.
EXPORTED int close(int descriptor) {
  const int result = NEXT(close)(descriptor);
  if (result != 0 && means_lost_data(errno)) note_lost_data("a file", errno);
  return result;
}

// The write() inside stdio cannot be replaced, but a stream remembers that one has failed.
static void check_stream(FILE* stream) {
  if (__fwritable(stream) == 0) return;
  const int earlier = errno;
  if (fflush(stream) != 0) {
    note_failed_write(fileno(stream), errno);
  } else if (ferror(stream) != 0) {
    note_failed_write(fileno(stream), means_lost_data(earlier) ? earlier : EIO);
  }
}

static void replace_stream(FILE* old, FILE* new) {
  for (FILE** place = streams; place < streams + max_streams; ++place) {
    FILE* expected = old;
    if (__atomic_compare_exchange_n(place, &expected, new, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) return;
  }
}

void watch_stream(FILE* stream) {
  // freopen gives the same stream again.
  replace_stream(stream, NULL);
  replace_stream(NULL, stream);
}

EXPORTED int fclose(FILE* stream) {
  replace_stream(stream, NULL);
  // Flushing first would hide from the caller that the last write has failed.
  char name[PATH_MAX] = "";
  const int earlier = errno;
  const bool writes = __fwritable(stream) != 0;
  const bool has_failed = writes && ferror(stream) != 0;
  if (writes) find_name(fileno(stream), name);
  errno = earlier;
  const int result = NEXT(fclose)(stream);
  if (result != 0 || has_failed) note_lost_data(name, means_lost_data(errno) ? errno : EIO);
  return result;
}

__attribute__((destructor)) static void check_open_streams(void) {
  for (FILE** place = streams; place < streams + max_streams; ++place) {
    if (*place != NULL) check_stream(*place);
  }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage)
