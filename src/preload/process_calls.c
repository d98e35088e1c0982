// Stands in for the C library's functions that start programs, or tell of the time and of this process.
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "observer.h"
#include "preload_lists.h"

// These are the C library's names, and its headers name their parameters differently.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage)

static void note_spawn(const char* program, bool is_searched) {
  end_if_told_to_stop(NULL);
  if (is_searched && strchr(program, '/') == NULL) note(event_search, program, "");
  note(event_spawn, program, "");
}

static int failed_spawn(int result, const char* program) {
  note(event_spawn_failed, program, "");
  if (strchr(program, '/') != NULL) note_test(AT_FDCWD, program);
  return result;
}

static size_t count_of(char* const* entries) {
  size_t count = 0;
  while (entries != NULL && entries[count] != NULL) ++count;
  return count;
}

// A server outlives the stage, so it must get neither the stage's temporary folder nor its drafts. `room` is
// for as many entries as `environment` has, and a null.
static char* const* environment_for(const char* program, char* const* environment, char** room) {
  if (environment == NULL || strcmp(basename(program), server_client) != 0) return environment;
  char** next = room;
  for (; *environment != NULL; ++environment) {
    if (strstr(*environment, OBSERVE_RECORD) != *environment &&
        strstr(*environment, "TMPDIR=") != *environment)
      *next++ = *environment;
  }
  *next = NULL;
  return room;
}

EXPORTED int execve(const char* path, char* const* words, char* const* environment) {
  note_libraries();
  note_spawn(path, false);
  char* room[count_of(environment) + 1];
  return failed_spawn(NEXT(execve)(path, words, environment_for(path, environment, room)), path);
}

EXPORTED int execvpe(const char* name, char* const* words, char* const* environment) {
  note_libraries();
  note_spawn(name, true);
  char* room[count_of(environment) + 1];
  return failed_spawn(NEXT(execvpe)(name, words, environment_for(name, environment, room)), name);
}

EXPORTED int execv(const char* path, char* const* words) { return execve(path, words, environ); }
EXPORTED int execvp(const char* name, char* const* words) { return execvpe(name, words, environ); }

#define EXEC_WITH_LIST(function, exec)                                                  \
  EXPORTED int function(const char* program, const char* first, ...) {                  \
    va_list rest;                                                                       \
    size_t count = 1;                                                                   \
    va_start(rest, first);                                                              \
    while (va_arg(rest, char*) != NULL) ++count;                                        \
    va_end(rest);                                                                       \
    char* words[count + 1];                                                             \
    words[0] = (char*)first;                                                            \
    va_start(rest, first);                                                              \
    for (size_t index = 1; index <= count; ++index) words[index] = va_arg(rest, char*); \
    va_end(rest);                                                                       \
    return exec(program, words);                                                        \
  }
EXEC_WITH_LIST(execl, execv)
EXEC_WITH_LIST(execlp, execvp)

EXPORTED int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                         const posix_spawnattr_t* attributes, char* const* words, char* const* environment) {
  note_spawn(path, false);
  char* room[count_of(environment) + 1];
  const int problem =
      NEXT(posix_spawn)(child, path, actions, attributes, words, environment_for(path, environment, room));
  return problem == 0 ? 0 : failed_spawn(problem, path);
}

EXPORTED int posix_spawnp(pid_t* child, const char* name, const posix_spawn_file_actions_t* actions,
                          const posix_spawnattr_t* attributes, char* const* words, char* const* environment) {
  note_spawn(name, true);
  char* room[count_of(environment) + 1];
  const int problem =
      NEXT(posix_spawnp)(child, name, actions, attributes, words, environment_for(name, environment, room));
  return problem == 0 ? 0 : failed_spawn(problem, name);
}

// A shell reads its variables without getenv.
static void note_shell(void) {
  note_spawn("/bin/sh", false);
  note(event_variable, "", "");
}

EXPORTED int system(const char* line) {
  note_shell();
  return NEXT(system)(line);
}
EXPORTED FILE* popen(const char* line, const char* mode) {
  note_shell();
  return NEXT(popen)(line, mode);
}

EXPORTED int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t size) {
  const int result = NEXT(connect)(socket, address, size);
  if (result == 0 || errno == EINPROGRESS) note(event_unknown, "it talks to a server", "");
  return result;
}

EXPORTED char* getenv(const char* name) {
  note(event_variable, name, "");
  return find_variable(name);
}

EXPORTED char* getcwd(char* room, size_t size) {
  note(event_folder, "", "");
  return NEXT(getcwd)(room, size);
}

EXPORTED char* __getcwd_chk(char* room, size_t size, size_t limit) {
  (void)limit;
  return getcwd(room, size);
}

// Compilers read the clock all the time, to measure themselves. They make a date of it only to print that.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DATE_FUNCTION(result, name, parameters, arguments) \
  EXPORTED result name parameters {                        \
    note(event_time, "", "");                              \
    return NEXT(name) arguments;                           \
  }
// NOLINTEND(bugprone-macro-parentheses)
DATE_FUNCTION(struct tm*, localtime, (const time_t* time), (time))
DATE_FUNCTION(struct tm*, localtime_r, (const time_t* time, struct tm* date), (time, date))
DATE_FUNCTION(char*, ctime, (const time_t* time), (time))
DATE_FUNCTION(struct tm*, gmtime_r, (const time_t* time, struct tm* date), (time, date))

EXPORTED pid_t getpid(void) {
  char text[NAME_MAX + 3];
  const int size = snprintf(text, sizeof text, " %s=", program_invocation_short_name);
  const char* given = strstr(variable(OBSERVE_PROCESS_IDS), text);
  const pid_t id = given != NULL ? (pid_t)number_at(given + size, NULL) : (pid_t)syscall(SYS_getpid);
  (void)snprintf(text, sizeof text, "%d", id);
  note(event_process_id, text, "");
  return id;
}

EXPORTED int isatty(int descriptor) {
  return descriptor == STDERR_FILENO && is_parking() ? parks_as_terminal() : NEXT(isatty)(descriptor);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage)
