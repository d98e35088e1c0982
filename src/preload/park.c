// Stops a compiler just before it reads the first byte that differs between files, and forks it for each
// file. A child is the compiler in the state that it would have reached by itself.
//
// nvcc's front ends read their input through a stream, and are parked in its read function. clang maps its
// source, and is parked in the handler of a page fault:
//
//     | ... shared text | no access until the fork fills it | NUL ... |
//                       ^ end of a page                     ^ start of a page
//
// Whatever goes wrong ends the process with `cannot_continue`, and bridle runs the stage plainly.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fork_server.h"
#include "observer.h"
#include "own_memory.h"

enum { max_files = 8 };

// A file that the compiler made under a name with a placeholder. Each child makes its own.
struct EarlyFile {
  char name[PATH_MAX];
  char path[PATH_MAX];
  int descriptor;
  mode_t mode;
};

static struct {
  enum { phase_unknown, phase_plain, phase_parking, phase_forked } phase;
  // The size of the shared text.
  size_t stop;
  size_t idle_seconds;
  bool is_terminal;
  bool is_mapped;
  // As the compiler names its input, and the file that is read in its place.
  char input[PATH_MAX];
  char text[PATH_MAX];
  int input_opens;
  // The forked compiler's real source, where it is mapped.
  struct stat source;
  int input_descriptor;
  size_t position;
  char* mapping;
  size_t mapping_size;
  struct sigaction fault_action;
  struct EarlyFile files[max_files];
  int file_count;
} park;

bool is_parking(void) {
  if (park.phase == phase_unknown && environ != NULL) {
    const char* numbers = variable(OBSERVE_PARK);
    park.phase = *numbers == '\0' ? phase_plain : phase_parking;
    park.stop = number_at(numbers, &numbers);
    park.idle_seconds = number_at(numbers, &numbers);
    park.is_terminal = number_at(numbers, &numbers) != 0;
    park.is_mapped = number_at(numbers, &numbers) != 0;
    park.input_descriptor = -1;
    (void)snprintf(park.input, PATH_MAX, "%s", variable(OBSERVE_PARK_INPUT));
    (void)snprintf(park.text, PATH_MAX, "%.4000s" PARK_TEXT, record_folder());
  }
  return park.phase == phase_parking;
}

bool is_snapshot(void) { return is_parking() || park.phase == phase_forked; }

bool parks_as_terminal(void) { return park.is_terminal; }

static struct EarlyFile* early_file(const char* name) {
  for (struct EarlyFile* file = park.files; file < park.files + park.file_count; ++file) {
    if (strcmp(file->name, name) == 0) return file;
  }
  return NULL;
}

bool ends_name_of_early_file(const char* text) {
  for (const struct EarlyFile* file = park.files; file < park.files + park.file_count; ++file) {
    const char* place = strstr(file->name, text);
    if (place != NULL && strcmp(place, text) == 0) return true;
  }
  return false;
}

static struct EarlyFile* add_early_file(const char* name) {
  if (park.file_count == max_files) _exit(cannot_continue);
  struct EarlyFile* file = &park.files[park.file_count];
  ++park.file_count;
  (void)snprintf(file->name, PATH_MAX, "%s", name);
  (void)snprintf(file->path, PATH_MAX, "%.4000sfile-%d", record_folder(), park.file_count);
  return file;
}

const char* snapshot_path(const char* path, bool writes) {
  if (!is_snapshot()) return NULL;
  if (strcmp(path, park.input) == 0) return park.text;
  if (!is_parking() || strstr(path, PLACEHOLDER_MARK) == NULL) return NULL;
  const struct EarlyFile* file = early_file(path);
  if (file == NULL && writes) file = add_early_file(path);
  // No file has the empty name.
  return file == NULL ? "" : file->path;
}

static bool is_open_on_source(int descriptor) {
  struct stat status;
  return stat_at(descriptor, "", &status, AT_EMPTY_PATH) == 0 && is_same_inode(&status, &park.source);
}

void note_snapshot_open(const char* path, int descriptor, mode_t mode) {
  if (path == NULL || descriptor < 0 || !is_snapshot()) return;
  if (!is_parking()) {
    // clang knows its source by the inode of the shared text, and would take it for another file.
    if (park.is_mapped && is_open_on_source(descriptor)) _exit(cannot_continue);
    return;
  }
  if (strcmp(path, park.input) == 0) {
    // A second reader would see only the shared text.
    ++park.input_opens;
    if (park.input_opens > 1) _exit(cannot_continue);
    park.input_descriptor = descriptor;
  }
  struct EarlyFile* file = early_file(path);
  if (file == NULL) return;
  file->descriptor = descriptor;
  file->mode = mode;
}

static bool is_open_on(int descriptor, const char* path) {
  struct stat one;
  struct stat other;
  return stat_at(descriptor, "", &one, AT_EMPTY_PATH) == 0 && stat_at(AT_FDCWD, path, &other, 0) == 0 &&
         is_same_inode(&one, &other);
}

// That folder has a link for each thread, beside the two that every folder has.
static bool has_one_thread(void) {
  struct stat status;
  return stat_at(AT_FDCWD, "/proc/self/task", &status, 0) == 0 && status.st_nlink == 3;
}

// Beyond the standard streams, the listener and the record.
static int count_open_files(void) {
  int count = 0;
  for (int descriptor = park_listener + 1; descriptor < 1024; ++descriptor) {
    if (descriptor != record_descriptor() && fcntl(descriptor, F_GETFD) >= 0) ++count;
  }
  return count;
}

// A fork keeps one thread, and its children would share the position in any open file. Only early files may
// be open, since each child makes them anew, and they must still be empty.
static bool can_fork(void) {
  if (!has_one_thread()) return false;
  int open_early_files = 0;
  for (struct EarlyFile* file = park.files; file < park.files + park.file_count; ++file) {
    struct stat status;
    if (stat_at(AT_FDCWD, file->path, &status, 0) != 0 || status.st_size > 0) return false;
    if (is_open_on(file->descriptor, file->path)) {
      ++open_early_files;
    } else {
      file->descriptor = -1;
    }
  }
  return count_open_files() == open_early_files;
}

static void make_early_files(void) {
  for (struct EarlyFile* file = park.files; file < park.files + park.file_count; ++file) {
    const int made = open(file->name, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, file->mode);
    if (made < 0 || (file->descriptor >= 0 && dup3(made, file->descriptor, O_CLOEXEC) < 0))
      _exit(cannot_continue);
    close(made);
  }
}

// The source may have been saved again since bridle compared it.
static bool starts_with_shared_text(int source) {
  for (size_t done = 0; done < park.stop;) {
    char block[4096];
    const size_t wanted = park.stop - done < sizeof block ? park.stop - done : sizeof block;
    const ssize_t count = read(source, block, wanted);
    if (count <= 0 || memcmp(block, park.mapping + done, (size_t)count) != 0) return false;
    done += (size_t)count;
  }
  return true;
}

// The mapping gets the rest of the client's source. Returns its new end.
static const char* fill_mapping(void) {
  char* const rest = park.mapping + park.stop;
  const size_t room = park.mapping_size - park.stop;
  const int source = open(park.text, O_RDONLY | O_CLOEXEC);
  if (mprotect(rest, room + 1, PROT_READ | PROT_WRITE) != 0 || !starts_with_shared_text(source))
    _exit(cannot_continue);
  const ssize_t count = read(source, rest, room);
  if (count < 0 || (size_t)count == room || stat_at(source, "", &park.source, AT_EMPTY_PATH) != 0)
    _exit(cannot_continue);
  close(source);
  return rest + count;
}

static const char* text_after(const char* text) { return text + strlen(text) + 1; }

// Takes the input and the environment from the client's texts, and points `values` to those among them.
static void read_request_texts(int file, const char* values[max_placeholders]) {
  const off_t size = lseek(file, 0, SEEK_END);
  if (size <= 0 || size > INT_MAX) _exit(cannot_continue);
  const char* text = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
  void* const room = mmap(NULL, ((size_t)size + 1) * sizeof(char*), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (text == MAP_FAILED || room == MAP_FAILED) _exit(cannot_continue);
  const char* const end = text + size;

  (void)snprintf(park.text, PATH_MAX, "%s", text);
  text = text_after(text);
  // An empty text ends the values, and stands for those that are not used.
  for (int number = 0; number < max_placeholders; ++number) {
    values[number] = text;
    if (*text != '\0') text = text_after(text);
  }
  char** entry = (char**)room;
  environ = entry;
  for (text = text_after(text); text < end; text = text_after(text)) *entry++ = (char*)text;
}

static void become_stage(const struct ForkRequest* request, const struct Placeholders* placeholders) {
  if (setpgid(0, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) _exit(cannot_continue);
  if (dup2(request->output, STDOUT_FILENO) < 0 || dup2(request->errors, STDERR_FILENO) < 0)
    _exit(cannot_continue);
  if (syscall(SYS_fchdir, request->folder) != 0) _exit(cannot_continue);
  const char* values[max_placeholders];
  read_request_texts(request->texts, values);
  close(request->output);
  close(request->errors);
  close(request->folder);
  close(request->texts);

  park.phase = phase_forked;
  restart_record();
  replace_placeholders(placeholders, values, park.is_mapped ? fill_mapping() : NULL);
  // This library's own copy of the input's name is needed too: the compiler opens that again, to quote it.
  if (strstr(park.input, PLACEHOLDER_MARK) != NULL) _exit(cannot_continue);
  make_early_files();
}

// Returns only in a child. Nothing in this frame is a name of the compiler's, so it and those below are not
// searched.
__attribute__((noinline)) static void park_here(void) {
  sigset_t handled;
  sigset_t original;
  sigemptyset(&handled);
  sigaddset(&handled, SIGCHLD);
  sigaddset(&handled, SIGTERM);
  sigprocmask(SIG_BLOCK, &handled, &original);
  note_libraries();
  if (!can_fork()) _exit(cannot_continue);
  const char* end_of_input = park.is_mapped ? park.mapping + park.mapping_size : NULL;
  const struct Placeholders* placeholders = search_own_memory(__builtin_frame_address(0), end_of_input);
  // It must not keep the build's folder busy.
  if (placeholders == NULL || syscall(SYS_chdir, "/") != 0) _exit(cannot_continue);
  const struct ForkRequest request = serve_forks(park.idle_seconds, park.text);
  become_stage(&request, placeholders);
  sigprocmask(SIG_SETMASK, &original, NULL);
}

static ssize_t read_stream(void* unused, char* buffer, size_t size) {
  (void)unused;
  if (is_parking() && park.position >= park.stop) {
    close(park.input_descriptor);
    park_here();
    park.input_descriptor = open_quietly(park.text, O_RDONLY | O_CLOEXEC, 0);
  }
  if (is_parking() && size > park.stop - park.position) size = park.stop - park.position;
  const ssize_t count = pread(park.input_descriptor, buffer, size, (off_t)park.position);
  if (count > 0) park.position += (size_t)count;
  return count;
}

static int seek_stream(void* unused, off64_t* offset, int whence) {
  (void)unused;
  if (whence == SEEK_END) _exit(cannot_continue);
  park.position = (size_t)*offset + (whence == SEEK_CUR ? park.position : 0);
  *offset = (off64_t)park.position;
  return 0;
}

// The read() inside stdio cannot be replaced, so the whole stream is.
FILE* parking_stream(const char* path) {
  if (!is_parking() || park.is_mapped || path == NULL || strcmp(path, park.input) != 0) return NULL;
  note_snapshot_open(path, open_quietly(park.text, O_RDONLY | O_CLOEXEC, 0), 0);
  FILE* stream = fopencookie(NULL, "r", (cookie_io_functions_t){.read = read_stream, .seek = seek_stream});
  if (stream != NULL) __fsetlocking(stream, FSETLOCKING_BYCALLER);
  return stream;
}

static void park_at_fault(int signal, siginfo_t* fault, void* context) {
  (void)context;
  sigaction(signal, &park.fault_action, NULL);
  const char* address = fault->si_addr;
  // Any other fault comes again, for the compiler's own handler.
  if (address < park.mapping + park.stop || address > park.mapping + park.mapping_size) return;
  const int saved = errno;
  park_here();
  errno = saved;
}

// See the top of this file. The NUL can be read, because newer releases of clang check it at once.
void* parking_mapping(int descriptor, size_t size) {
  if (!is_parking() || !park.is_mapped || park.mapping != NULL || !is_open_on(descriptor, park.text))
    return NULL;
  const size_t page = (size_t)getpagesize();
  const size_t shared = (park.stop + page - 1) / page * page;
  char* region = mmap(NULL, shared + size + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (region == MAP_FAILED || mprotect(region, shared, PROT_READ | PROT_WRITE) != 0) _exit(cannot_continue);
  park.mapping = region + shared - park.stop;
  park.mapping_size = size;
  if (mprotect(park.mapping + size, 1, PROT_READ) != 0) _exit(cannot_continue);
  if (pread(descriptor, park.mapping, park.stop, 0) != (ssize_t)park.stop) _exit(cannot_continue);
  const struct sigaction action = {.sa_sigaction = park_at_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, &park.fault_action);
  return park.mapping;
}
