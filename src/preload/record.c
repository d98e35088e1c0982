// Writes the record.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "observer.h"

// Out of the way of the numbers that scripts take for redirections.
enum { high_descriptor = 700 };

static struct {
  bool has_started;
  int descriptor;
  char path[PATH_MAX];
  char folder[PATH_MAX];
  // The inode of the folder in which the stage was started.
  ino_t first_folder;
  bool has_moved;
} record = {.descriptor = -1};

static int open_record(void) { return open_quietly(record.path, O_WRONLY | O_APPEND | O_CLOEXEC, 0); }

void restart_record(void) {
  if (record.descriptor >= 0) close(record.descriptor);
  record.descriptor = -1;
  (void)snprintf(record.path, PATH_MAX, "%s", variable(OBSERVE_RECORD));
  (void)snprintf(record.folder, PATH_MAX, "%.*s", (int)(basename(record.path) - record.path), record.path);
  const int low = open_record();
  if (low >= 0) {
    const long highest = sysconf(_SC_OPEN_MAX) - 4;
    record.descriptor = fcntl(low, F_DUPFD_CLOEXEC, highest < high_descriptor ? highest : high_descriptor);
    close(low);
  }
  record.first_folder = number_at(variable(OBSERVE_FOLDER), NULL);
  note_new_folder();
  read_path_variables();
}

__attribute__((constructor)) void start_record(void) {
  if (record.has_started || environ == NULL) return;
  record.has_started = true;
  const int saved = errno;
  restart_record();
  note_start();
  errno = saved;
}

int record_descriptor(void) { return record.descriptor; }

const char* record_folder(void) {
  start_record();
  return record.folder;
}

static bool append(const char* bytes, size_t size) {
  long written = syscall(SYS_write, record.descriptor, bytes, size);
  if (written < 0 && errno == EBADF) {
    // The program has closed all descriptors, as Python does before it starts another. The new one is not
    // kept, because after a vfork this memory is the parent's.
    const int again = open_record();
    written = syscall(SYS_write, again, bytes, size);
    syscall(SYS_close, again);
  }
  return written == (long)size;
}

void note(enum RecordEvent event, const char* first, const char* second) {
  start_record();
  if (record.path[0] == '\0') return;
  const int saved = errno;
  char line[(3 * PATH_MAX) + 4];
  const size_t first_size = strlen(first) + 1;
  const size_t second_size = strlen(second) + 1;
  const size_t size = 1 + first_size + second_size;
  if (size <= sizeof line) {
    line[0] = (char)event;
    memcpy(line + 1, first, first_size);
    memcpy(line + 1 + first_size, second, second_size);
  }
  // bridle trusts no stage whose record has gone.
  if (size > sizeof line || !append(line, size)) syscall(SYS_unlinkat, AT_FDCWD, record.path, 0);
  errno = saved;
}

static void note_path_in_other_folder(enum RecordEvent event, int folder, const char* path,
                                      const char* second) {
  char link[32] = "/proc/self/cwd";
  if (folder == AT_FDCWD) {
    note(event_folder, FOLDER_WAS_LEFT, "");
  } else {
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
  }
  char whole[2 * PATH_MAX];
  const long size = syscall(SYS_readlinkat, AT_FDCWD, link, whole, PATH_MAX);
  if (size <= 0) {
    note(event_unknown, "it uses a folder that has no name", "");
    return;
  }
  (void)snprintf(whole + size, PATH_MAX, "/%s", path);
  note(event, whole, second);
}

void note_path(enum RecordEvent event, int folder, const char* path, const char* second) {
  start_record();
  if (path == NULL || *path == '\0') return;
  if (is_parking() && strstr(path, PLACEHOLDER_MARK) != NULL) return;
  if (*path == '/' || (folder == AT_FDCWD && !record.has_moved)) {
    note(event, path, second);
    return;
  }
  const int saved = errno;
  note_path_in_other_folder(event, folder, path, second);
  errno = saved;
}

void note_new_folder(void) {
  struct stat status;
  record.has_moved = stat_at(AT_FDCWD, ".", &status, 0) != 0 || status.st_ino != record.first_folder;
}
