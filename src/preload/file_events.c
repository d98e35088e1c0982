// Turns what a program has learnt of a file into events.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "file_evidence.h"
#include "observer.h"
#include "word_list.h"

enum { stamp_room = 160 };

static bool is_shell;

static int write_stamp(char stamp[stamp_room], const struct stat* status) {
  return snprintf(stamp, stamp_room, STAMP_FORMAT, (unsigned long)status->st_ino, (long)status->st_size,
                  status->st_mtim.tv_sec, status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
                  status->st_ctim.tv_nsec);
}

static void note_stamp(enum RecordEvent event, int folder, const char* path) {
  struct stat status = {0};
  char stamp[stamp_room];
  stat_at(folder, path, &status, 0);
  write_stamp(stamp, &status);
  note_path(event, folder, path, stamp);
}

// Only the words that could name this machine's processor; bridle has the patterns that tell.
static void note_processor_hints(char* const* words) {
  for (; *words != NULL; ++words) {
    for (const char* part = *words; *part != '\0'; part = after_word(part)) {
      if (!holds_listed(processor_hints, part, word_size(part))) continue;
      char text[256];
      (void)snprintf(text, sizeof text, "%.*s", (int)word_size(part), part);
      note(event_argument, text, "");
    }
  }
}

void note_start(void) {
  note_stamp(event_start, AT_FDCWD, (const char*)getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  // For a script, this is the interpreter.
  char program[PATH_MAX] = {0};
  if (syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1) > 0)
    note_stamp(event_read, AT_FDCWD, program);
  is_shell = is_listed(shells, basename(program));
}

#ifdef __GLIBC__  // Other C libraries give a constructor no arguments.
__attribute__((constructor)) static void note_arguments(int count, char** words) {
  start_record();
  if (count < 1) return;
  note_processor_hints(words + 1);
  // GCC's driver puts all of its flags there, also those from a response file or its specs.
  note_processor_hints((char* const[]){(char*)variable(flags_variable), NULL});
  // No file holds such a shell's commands, so it may read any variable.
  if (is_shell && count > 1 && words[1][0] == '-' && strchr(words[1], 'c') != NULL)
    note(event_variable, "", "");
}
#endif

static void note_kind(int folder, const char* path, const struct stat* status) {
  char kind[64] = {path_other};
  if (status == NULL) {
    kind[0] = path_absent;
  } else if (S_ISDIR(status->st_mode)) {
    (void)snprintf(kind, sizeof kind, "%c" IDENTITY_FORMAT, path_folder, (unsigned long)status->st_dev,
                   (unsigned long)status->st_ino);
  } else if (S_ISREG(status->st_mode)) {
    kind[0] = (status->st_mode & S_IXUSR) != 0 ? path_program : path_file;
  }
  note_path(event_test, folder, path, kind);
}

void note_test(int folder, const char* path) {
  const int saved = errno;
  struct stat status;
  note_kind(folder, path, stat_at(folder, path, &status, 0) == 0 ? &status : NULL);
  errno = saved;
}

void note_status(int folder, const char* path) {
  const int saved = errno;
  struct stat status;
  const bool exists = stat_at(folder, path, &status, 0) == 0;
  note_kind(folder, path, exists ? &status : NULL);
  if (exists && S_ISREG(status.st_mode)) {
    char text[64];
    (void)snprintf(text, sizeof text, SIZE_AND_TIME_FORMAT, (long)status.st_size, status.st_mtim.tv_sec,
                   status.st_mtim.tv_nsec);
    note_path(event_status, folder, path, text);
  }
  errno = saved;
}

// Whether the stamp alone will show bridle that the file has not changed since now.
static bool stamp_is_enough(int descriptor, const struct stat* status) {
  static __thread dev_t last_device __attribute__((tls_model("initial-exec"))) = (dev_t)-1;
  static __thread enum StampProof proof __attribute__((tls_model("initial-exec")));
  if (status->st_dev != last_device) {
    proof = stamp_proof_of(descriptor);
    last_device = status->st_dev;
  }
  // No image is swapped during one stage, but one may be during a snapshot's life.
  if (proof == proof_never || (proof == proof_while_mounted && is_parking())) return false;
  return has_settled(status, proof);
}

static void note_read(int folder, const char* path, int descriptor) {
  struct stat status = {0};
  stat_at(descriptor, "", &status, AT_EMPTY_PATH);
  if (S_ISDIR(status.st_mode)) {
    note_kind(folder, path, &status);
    return;
  }
  char stamp[stamp_room];
  const int size = write_stamp(stamp, &status);
  const bool is_bridles = strncmp(path, record_folder(), strlen(record_folder())) == 0;
  // The kernel's own files have no size.
  const bool has_text = S_ISREG(status.st_mode) && status.st_size > 0;
  if (has_text && !is_bridles && !stamp_is_enough(descriptor, &status))
    (void)snprintf(stamp + size, sizeof stamp - (size_t)size, "%c%" PRIx64, hash_separator,
                   quick_hash(descriptor));
  note_path(event_read, folder, path, stamp);
  if (is_shell && has_text) note_path(event_shell_text, folder, path, "");
}

void note_open(int folder, const char* path, int flags, int descriptor) {
  const int saved = errno;
  if (descriptor < 0 || (flags & O_PATH) != 0) {
    note_test(folder, path);
  } else if ((flags & O_ACCMODE) != O_RDONLY) {
    note_path((flags & (O_TRUNC | O_EXCL)) != 0 ? event_write : event_append, folder, path, "");
    // Some programs leave by _exit, so this is the last chance.
    note_libraries();
  } else if ((flags & O_DIRECTORY) != 0) {
    note_stamp(event_list, folder, path);
  } else {
    note_read(folder, path, descriptor);
  }
  errno = saved;
}

static int note_library(struct dl_phdr_info* library, size_t size, void* is_first) {
  (void)size;
  static unsigned long long libraries_loaded;
  if (*(bool*)is_first && library->dlpi_adds == libraries_loaded) return 1;
  *(bool*)is_first = false;
  libraries_loaded = library->dlpi_adds;
  if (strchr(library->dlpi_name, '/') != NULL) note_stamp(event_library, AT_FDCWD, library->dlpi_name);
  return 0;
}

__attribute__((destructor)) void note_libraries(void) {
  bool is_first = true;
  dl_iterate_phdr(note_library, &is_first);
}
