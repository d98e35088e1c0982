// Decides which file a path stands for, and holds a program back where it must not open that yet, or at all.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "observer.h"

struct Draft {
  char path[PATH_MAX];
  char draft[PATH_MAX];
};

// See the variables in protocol.h.
static struct {
  char late_input[PATH_MAX];
  char stop_at[PATH_MAX];
  unsigned long caller;
  struct Draft drafts[max_drafts];
} paths;

// Returns the text after that line.
static const char* copy_line(const char* text, char line[PATH_MAX]) {
  const size_t size = strcspn(text, "\n");
  (void)snprintf(line, PATH_MAX, "%.*s", (int)size, text);
  return text[size] == '\n' ? text + size + 1 : text + size;
}

void read_path_variables(void) {
  (void)snprintf(paths.late_input, PATH_MAX, "%s", variable(OBSERVE_LATE_INPUT));
  (void)snprintf(paths.stop_at, PATH_MAX, "%s", variable(OBSERVE_STOP_AT));
  paths.caller = number_at(variable(OBSERVE_STOP_AT_PIPE), NULL);
  const char* lines = variable(OBSERVE_DRAFTS);
  for (struct Draft* each = paths.drafts; each < paths.drafts + max_drafts; ++each) {
    lines = copy_line(lines, each->path);
    lines = copy_line(lines, each->draft);
  }
}

static int stat_of_parent(int folder, const char* path, struct stat* status) {
  char parent[PATH_MAX];
  (void)snprintf(parent, sizeof parent, "%.*s.", (int)(basename(path) - path), path);
  return stat_at(folder, parent, status, 0);
}

// Neither need exist.
static bool names_same_file(int folder, const char* path, const char* other) {
  struct stat one_parent;
  struct stat other_parent;
  return *other != '\0' && strcmp(basename(path), basename(other)) == 0 &&
         stat_of_parent(folder, path, &one_parent) == 0 &&
         stat_of_parent(AT_FDCWD, other, &other_parent) == 0 && is_same_inode(&one_parent, &other_parent);
}

static void wait_for_late_input(void) {
  char mark[PATH_MAX + sizeof READY_SUFFIX];
  (void)snprintf(mark, sizeof mark, "%s%s", paths.late_input, READY_SUFFIX);
  struct stat status;
  while (stat_at(AT_FDCWD, mark, &status, 0) != 0) {
    if (stat_at(AT_FDCWD, record_folder(), &status, 0) != 0) _exit(cannot_continue);
    nanosleep(&(struct timespec){0, 4000000}, NULL);
  }
}

static const char* draft_or_itself(int folder, const char* path, bool writes) {
  for (const struct Draft* each = paths.drafts; each < paths.drafts + max_drafts; ++each) {
    if (!names_same_file(folder, path, each->path)) continue;
    struct stat status;
    if (writes || stat_at(AT_FDCWD, each->draft, &status, 0) == 0) return each->draft;
  }
  return path;
}

const char* path_to_use(int folder, const char* path, bool writes) {
  start_record();
  if (path == NULL || *path == '\0') return path;
  const char* of_snapshot = snapshot_path(path, writes);
  if (of_snapshot != NULL) return of_snapshot;
  const int saved = errno;
  if (strcmp(path, paths.late_input) == 0) wait_for_late_input();
  const char* used = draft_or_itself(folder, path, writes);
  errno = saved;
  return used;
}

void end_if_told_to_stop(const char* path) {
  start_record();
  if (*paths.stop_at != '\0' && (path == NULL || strcmp(path, paths.stop_at) == 0)) _exit(0);
}

// The number of the descriptor that a path such as /dev/fd/63 names; else null.
static const char* descriptor_named_by(const char* path) {
  if (strcmp(path, "/dev/stdin") == 0) return "0";
  static const char* const folders[] = {"/dev/fd/", "/proc/self/fd/"};
  for (size_t index = 0; index < sizeof folders / sizeof *folders; ++index) {
    if (strncmp(path, folders[index], strlen(folders[index])) == 0) return path + strlen(folders[index]);
  }
  return NULL;
}

// A script may also make pipes of its own, which each run of it has afresh.
static bool is_pipe_from_outside(int folder, const char* path) {
  struct stat status;
  if (stat_at(folder, path, &status, 0) != 0) return false;
  const char* descriptor = descriptor_named_by(path);
  if (descriptor == NULL)
    return S_ISFIFO(status.st_mode) && strncmp(path, record_folder(), strlen(record_folder())) != 0;
  char callers[64];
  struct stat inherited;
  (void)snprintf(callers, sizeof callers, "/proc/%lu/fd/%.10s", paths.caller, descriptor);
  return !S_ISREG(status.st_mode) && stat_at(AT_FDCWD, callers, &inherited, 0) == 0 &&
         is_same_inode(&status, &inherited);
}

void end_before_pipe(int folder, const char* path) {
  start_record();
  if (path == NULL) return;
  // A snapshot has none of the call's descriptors.
  if (is_snapshot() && descriptor_named_by(path) != NULL) _exit(cannot_continue);
  const int saved = errno;
  if (paths.caller != 0 && is_pipe_from_outside(folder, path)) {
    note(event_pipe, path, "");
    _exit(cannot_continue);
  }
  errno = saved;
}
