// Writes the record, and decides which file a path stands for.
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "observer.h"

enum { high_descriptor = 700 };

struct Draft {
  char path[PATH_MAX];
  char draft[PATH_MAX];
};

static struct {
  bool has_started;
  int record;
  char record_path[PATH_MAX];
  char folder[PATH_MAX];
  ino_t first_folder;
  bool has_moved;
  const char* late_input;
  const char* stop_at;
  struct Draft drafts[max_drafts];
  unsigned long long libraries_loaded;
} state = {.record = -1};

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
  if (rest != NULL) *rest = text + (*text == ' ');
  return number;
}

int stat_at(int folder, const char* path, struct stat* status, int flags) {
  return (int)syscall(SYS_newfstatat, folder, path, status, flags);
}

int open_quietly(const char* path, int flags, mode_t mode) {
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

static const char* take_line_into(const char* text, char* line) {
  const size_t size = strcspn(text, "\n");
  (void)snprintf(line, PATH_MAX, "%.*s", (int)size, text);
  return text + size + (text[size] == '\n');
}

void restart_record(void) {
  if (state.record >= 0) close(state.record);
  (void)snprintf(state.record_path, PATH_MAX, "%s", variable(OBSERVE_RECORD));
  const char* slash = strrchr(state.record_path, '/');
  (void)snprintf(state.folder, PATH_MAX, "%.*s", slash == NULL ? 0 : (int)(slash + 1 - state.record_path),
                 state.record_path);
  // Out of the way of the numbers that scripts take for redirections.
  const long highest = sysconf(_SC_OPEN_MAX) - 4;
  const int low = open_quietly(state.record_path, O_WRONLY | O_APPEND | O_CLOEXEC, 0);
  state.record =
      low < 0 ? -1 : fcntl(low, F_DUPFD_CLOEXEC, highest < high_descriptor ? highest : high_descriptor);
  if (low >= 0) close(low);

  state.first_folder = number_at(variable(OBSERVE_FOLDER), NULL);
  note_new_folder();
  state.late_input = variable(OBSERVE_LATE_INPUT);
  state.stop_at = variable(OBSERVE_STOP_AT);
  const char* lines = variable(OBSERVE_DRAFTS);
  for (int index = 0; index < max_drafts; ++index)
    lines = take_line_into(take_line_into(lines, state.drafts[index].path), state.drafts[index].draft);
}

static void note_stamp(enum RecordEvent event, int folder, const char* path, const struct stat* status) {
  char stamp[128];
  (void)snprintf(stamp, sizeof stamp, STAMP_FORMAT, (unsigned long)status->st_ino, (long)status->st_size,
                 status->st_mtim.tv_sec, status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
                 status->st_ctim.tv_nsec);
  note_path(event, folder, path, stamp);
}

static void note_file(enum RecordEvent event, const char* path) {
  struct stat status = {0};
  stat_at(AT_FDCWD, path, &status, 0);
  note_stamp(event, AT_FDCWD, path, &status);
}

// Another library's constructor may call in before this one's has run.
__attribute__((constructor)) static void start_record(void) {
  if (state.has_started || environ == NULL) return;
  state.has_started = true;
  const int saved = errno;
  restart_record();
  note_file(event_start, (const char*)getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  // For a script, this is the interpreter.
  char program[PATH_MAX] = {0};
  if (syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1) > 0)
    note_file(event_read, program);
  errno = saved;
}

int record_descriptor(void) { return state.record; }

const char* record_folder(void) {
  start_record();
  return state.folder;
}

void note(enum RecordEvent event, const char* first, const char* second) {
  start_record();
  if (state.record < 0) return;
  const int saved = errno;
  char line[(3 * PATH_MAX) + 4];
  const int size = snprintf(line, sizeof line, "%c%s%c%s", event, first, '\0', second) + 1;
  // bridle trusts no stage whose record has gone.
  if (size > (int)sizeof line || syscall(SYS_write, state.record, line, (size_t)size) != size)
    syscall(SYS_unlinkat, AT_FDCWD, state.record_path, 0);
  errno = saved;
}

void note_path(enum RecordEvent event, int folder, const char* path, const char* second) {
  start_record();
  if (path == NULL || *path == '\0' || (is_parking() && strstr(path, PLACEHOLDER_MARK) != NULL)) return;
  if (*path == '/' || (folder == AT_FDCWD && !state.has_moved)) return note(event, path, second);
  const int saved = errno;
  if (folder == AT_FDCWD) note(event_folder, FOLDER_WAS_LEFT, "");
  char link[32] = "/proc/self/cwd";
  char whole[2 * PATH_MAX];
  if (folder != AT_FDCWD) (void)snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
  const long size = syscall(SYS_readlinkat, AT_FDCWD, link, whole, PATH_MAX);
  if (size > 0) (void)snprintf(whole + size, PATH_MAX, "/%s", path);
  size > 0 ? note(event, whole, second) : note(event_unknown, "it uses a folder that has no name", "");
  errno = saved;
}

void note_new_folder(void) {
  struct stat status;
  state.has_moved = stat_at(AT_FDCWD, ".", &status, 0) != 0 || status.st_ino != state.first_folder;
}

void note_test(int folder, const char* path) {
  const int saved = errno;
  struct stat status;
  char kind[2] = {path_other};
  if (stat_at(folder, path, &status, 0) != 0) {
    *kind = path_absent;
  } else if (S_ISDIR(status.st_mode)) {
    *kind = path_folder;
  } else if (S_ISREG(status.st_mode)) {
    *kind = (status.st_mode & S_IXUSR) != 0 ? path_program : path_file;
  }
  note_path(event_test, folder, path, kind);
  errno = saved;
}

static long nanoseconds_ahead(const struct timespec* time) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return ((time->tv_sec - now.tv_sec) * 1000000000L) + time->tv_nsec - now.tv_nsec;
}

static void pause_briefly(void) { nanosleep(&(struct timespec){0, 1000000}, NULL); }

// A file can change again within the tick of its last change, and keep its stamp. So that tick is waited out.
static void note_read(int folder, const char* path, int descriptor) {
  struct stat status = {0};
  const bool is_bridles = strncmp(path, state.folder, strlen(state.folder)) == 0;
  for (int round = 0; stat_at(descriptor, "", &status, AT_EMPTY_PATH) == 0; ++round) {
    const long granularity = status.st_ctim.tv_nsec == 0 ? 2000000000L : 0;
    if (is_bridles || !S_ISREG(status.st_mode) || nanoseconds_ahead(&status.st_ctim) < -granularity) break;
    if (round == 20) return note_path(event_read, folder, path, "new");
    pause_briefly();
  }
  S_ISDIR(status.st_mode) ? note_test(folder, path) : note_stamp(event_read, folder, path, &status);
}

void note_open(int folder, const char* path, int flags, int descriptor) {
  const int saved = errno;
  if (descriptor < 0) {
    note_test(folder, path);
  } else if ((flags & O_ACCMODE) == O_RDONLY) {
    (flags & O_DIRECTORY) != 0 && (flags & O_PATH) == 0 ? note_path(event_list, folder, path, "")
                                                        : note_read(folder, path, descriptor);
  } else {
    note_path((flags & (O_TRUNC | O_EXCL)) != 0 ? event_write : event_append, folder, path, "");
    // Some programs leave by _exit, so this is the last chance.
    note_libraries();
  }
  errno = saved;
}

static int note_library(struct dl_phdr_info* library, size_t size, void* is_first) {
  (void)size;
  if (*(bool*)is_first && library->dlpi_adds == state.libraries_loaded) return 1;
  *(bool*)is_first = false;
  state.libraries_loaded = library->dlpi_adds;
  if (strchr(library->dlpi_name, '/') != NULL) note_file(event_library, library->dlpi_name);
  return 0;
}

__attribute__((destructor)) void note_libraries(void) {
  bool is_first = true;
  dl_iterate_phdr(note_library, &is_first);
}

static bool names_same_file(int folder, const char* path, const char* other) {
  if (*other == '\0') return false;
  const char* name = basename(path);
  if (strcmp(name, basename(other)) != 0) return false;
  char folders[2][PATH_MAX];
  struct stat statuses[2];
  (void)snprintf(folders[0], PATH_MAX, "%.*s.", (int)(name - path), path);
  (void)snprintf(folders[1], PATH_MAX, "%.*s.", (int)(basename(other) - other), other);
  return stat_at(folder, folders[0], &statuses[0], 0) == 0 &&
         stat_at(AT_FDCWD, folders[1], &statuses[1], 0) == 0 && statuses[0].st_ino == statuses[1].st_ino &&
         statuses[0].st_dev == statuses[1].st_dev;
}

static void wait_for_late_input(void) {
  char mark[PATH_MAX + sizeof READY_SUFFIX];
  (void)snprintf(mark, sizeof mark, "%s%s", state.late_input, READY_SUFFIX);
  for (struct stat status; stat_at(AT_FDCWD, mark, &status, 0) != 0;) {
    if (stat_at(AT_FDCWD, state.folder, &status, 0) != 0) _exit(cannot_continue);
    nanosleep(&(struct timespec){0, 4000000}, NULL);
  }
}

const char* path_to_use(int folder, const char* path, bool writes) {
  start_record();
  if (path == NULL || *path == '\0') return path;
  const char* of_snapshot = snapshot_path(path, writes);
  if (of_snapshot != NULL) return of_snapshot;
  const int saved = errno;
  if (strcmp(path, state.late_input) == 0) wait_for_late_input();
  for (const struct Draft* each = state.drafts; each < state.drafts + max_drafts; ++each) {
    struct stat status;
    if (names_same_file(folder, path, each->path) &&
        (writes || stat_at(AT_FDCWD, each->draft, &status, 0) == 0))
      path = each->draft;
  }
  errno = saved;
  return path;
}

void end_if_told_to_stop(const char* path) {
  start_record();
  if (state.stop_at != NULL && *state.stop_at != '\0' && (path == NULL || strcmp(path, state.stop_at) == 0))
    _exit(0);
}
