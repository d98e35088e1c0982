// Stops a compiler just before it reads the first byte that differs between files, and forks it for each
// file. A child is the compiler in the state that it would have reached by itself.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "observer.h"

enum { max_files = 8, max_clients = 256 };

// A file that the compiler made under a name with a placeholder. Each child makes its own.
struct EarlyFile {
  char name[PATH_MAX];
  char path[PATH_MAX];
  int descriptor;
  mode_t mode;
};

static struct {
  enum { phase_unknown, phase_plain, phase_parking, phase_forked } phase;
  size_t stop;
  size_t idle_seconds;
  bool is_terminal;
  bool is_mapped;
  // As the compiler names its input, and the file that is read in its place.
  char input[PATH_MAX];
  char text[PATH_MAX];
  int input_opens;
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

const char* snapshot_path(const char* path, bool writes) {
  if (!is_parking()) return park.phase == phase_forked && strcmp(path, park.input) == 0 ? park.text : NULL;
  if (strcmp(path, park.input) == 0) return park.text;
  if (strstr(path, PLACEHOLDER_MARK) == NULL) return NULL;
  struct EarlyFile* file = early_file(path);
  if (file == NULL && writes) {
    if (park.file_count == max_files) _exit(cannot_continue);
    file = &park.files[park.file_count++];
    (void)snprintf(file->name, PATH_MAX, "%s", path);
    (void)snprintf(file->path, PATH_MAX, "%.4000sfile-%d", record_folder(), park.file_count);
  }
  return file == NULL ? "" : file->path;
}

void note_snapshot_open(const char* path, int descriptor, mode_t mode) {
  if (path == NULL || descriptor < 0 || (!is_parking() && park.phase != phase_forked)) return;
  if (strcmp(path, park.input) == 0) {
    // Before the fork a second reader would see only the shared text. After it, clang would take its own
    // source for another file.
    if (++park.input_opens > 1 && (is_parking() || park.is_mapped)) _exit(cannot_continue);
    if (is_parking()) park.input_descriptor = descriptor;
  }
  struct EarlyFile* file = is_parking() ? early_file(path) : NULL;
  if (file != NULL) file->descriptor = descriptor, file->mode = mode;
}

static bool is_open_on(int descriptor, const char* path) {
  struct stat one;
  struct stat other;
  return stat_at(descriptor, "", &one, AT_EMPTY_PATH) == 0 && stat_at(AT_FDCWD, path, &other, 0) == 0 &&
         one.st_ino == other.st_ino && one.st_dev == other.st_dev;
}

// A fork keeps one thread, and its children would share the position in any open file.
static bool can_fork(void) {
  struct stat status;
  if (stat_at(AT_FDCWD, "/proc/self/task", &status, 0) != 0 || status.st_nlink != 3) return false;
  int early_files = 0;
  for (struct EarlyFile* file = park.files; file < park.files + park.file_count; ++file) {
    if (stat_at(AT_FDCWD, file->path, &status, 0) != 0 || status.st_size > 0) return false;
    if (!is_open_on(file->descriptor, file->path)) file->descriptor = -1;
    early_files += file->descriptor >= 0;
  }
  for (int descriptor = park_listener + 1; descriptor < 1024; ++descriptor)
    early_files -= descriptor != record_descriptor() && fcntl(descriptor, F_GETFD) >= 0;
  return early_files == 0;
}

static void reply(int client, struct ParkReply message) {
  send(client, &message, sizeof message, MSG_NOSIGNAL);
}

static long microseconds_of(const struct rusage* usage) {
  return ((usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000) + usage->ru_utime.tv_usec +
         usage->ru_stime.tv_usec;
}

// What the parked process has used since it last told anyone.
static long own_microseconds(void) {
  static long told;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  const long more = microseconds_of(&usage) - told;
  told += more;
  return more;
}

static bool receive_request(int client, int* descriptors, size_t size) {
  char byte = 0;
  union {
    struct cmsghdr header;
    char room[CMSG_SPACE(4 * sizeof(int))];
  } control;
  struct iovec data = {&byte, 1};
  struct msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  if (recvmsg(client, &message, 0) != 1 || message.msg_controllen < CMSG_LEN(size)) return false;
  memcpy(descriptors, CMSG_DATA(&control.header), size);
  return true;
}

struct Server {
  // The listener, the signals, and then the clients.
  struct pollfd sources[2 + max_clients];
  pid_t children[2 + max_clients];
  int count;
  int request[4];
};

static void drop_client(struct Server* server, int index) {
  close(server->sources[index].fd);
  server->sources[index] = server->sources[--server->count];
  server->children[index] = server->children[server->count];
}

static void reap_children(struct Server* server) {
  int status = 0;
  struct rusage usage;
  for (pid_t child = 0; (child = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
    for (int index = 2; index < server->count; ++index) {
      if (server->children[index] != child) continue;
      reply(server->sources[index].fd,
            (struct ParkReply){reply_ended, child, status, microseconds_of(&usage) + own_microseconds(),
                               usage.ru_maxrss});
      drop_client(server, index);
    }
  }
}

// True in the child.
static bool serve_client(struct Server* server, int index) {
  const int client = server->sources[index].fd;
  if (server->children[index] != 0 || !receive_request(client, server->request, sizeof server->request)) {
    if (server->children[index] != 0) kill(-server->children[index], SIGKILL);
    drop_client(server, index);
    return false;
  }
  const pid_t child = fork();
  if (child == 0) return true;
  for (int which = 0; which < 4; ++which) close(server->request[which]);
  if (child < 0) return drop_client(server, index), false;
  setpgid(child, child);
  server->children[index] = child;
  reply(client, (struct ParkReply){.kind = reply_forked, .process = child});
  return false;
}

static void accept_client(struct Server* server) {
  const int client = accept(park_listener, NULL, NULL);
  struct ucred peer;
  socklen_t size = sizeof peer;
  if (client < 0) return;
  if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid() ||
      server->count == 2 + max_clients)
    return (void)close(client);
  server->children[server->count] = 0;
  server->sources[server->count++] = (struct pollfd){client, POLLIN, 0};
  reply(client, (struct ParkReply){.kind = reply_parked});
}

// Returns only in a child. The parked process ends when it has been idle, is asked to, or has lost its
// folder.
static void serve(struct Server* server) {
  bool is_ending = false;
  for (size_t idle = 0; server->count > 2 || (!is_ending && idle < park.idle_seconds);) {
    const int ready = poll(server->sources, (nfds_t)server->count, 1000);
    if (ready < 0 && errno == EINTR) continue;
    if (ready < 0) break;
    idle = ready == 0 && server->count == 2 ? idle + 1 : 0;
    struct stat status;
    is_ending |= stat_at(AT_FDCWD, park.text, &status, 0) != 0;
    for (int index = server->count - 1; index >= 2; --index) {
      if (server->sources[index].revents != 0 && serve_client(server, index)) return;
    }
    for (struct signalfd_siginfo signal; read(server->sources[1].fd, &signal, sizeof signal) > 0;)
      is_ending |= signal.ssi_signo == SIGTERM;
    reap_children(server);
    if (server->sources[0].revents != 0) accept_client(server);
  }
  _exit(0);
}

static void make_early_files(void) {
  for (struct EarlyFile* file = park.files; file < park.files + park.file_count; ++file) {
    const int made = open(file->name, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, file->mode);
    if (made < 0 || (file->descriptor >= 0 && dup3(made, file->descriptor, O_CLOEXEC) < 0))
      _exit(cannot_continue);
    close(made);
  }
}

// The mapping gets the rest of the client's source. Returns its new end.
static const char* fill_mapping(void) {
  const int source = open(park.text, O_RDONLY | O_CLOEXEC);
  char* rest = park.mapping + park.stop;
  mprotect(rest, park.mapping_size - park.stop + 1, PROT_READ | PROT_WRITE);
  // It may have been saved again since bridle compared it.
  for (size_t done = 0; done < park.stop;) {
    char block[4096];
    const ssize_t count =
        read(source, block, park.stop - done < sizeof block ? park.stop - done : sizeof block);
    if (count <= 0 || memcmp(block, park.mapping + done, (size_t)count) != 0) _exit(cannot_continue);
    done += (size_t)count;
  }
  const ssize_t count = read(source, rest, park.mapping_size - park.stop);
  if (count < 0 || (size_t)count == park.mapping_size - park.stop) _exit(cannot_continue);
  close(source);
  return rest + count;
}

static void become_stage(const int* request) {
  if (setpgid(0, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) _exit(cannot_continue);
  if (dup2(request[0], STDOUT_FILENO) < 0 || dup2(request[1], STDERR_FILENO) < 0) _exit(cannot_continue);
  const size_t size = (size_t)lseek(request[3], 0, SEEK_END);
  if (size == 0 || size > INT_MAX) _exit(cannot_continue);
  char* texts = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, request[3], 0);
  char** entries = (char**)mmap(NULL, (size + 1) * sizeof(char*), PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (texts == MAP_FAILED || (void*)entries == MAP_FAILED || syscall(SYS_fchdir, request[2]) != 0)
    _exit(cannot_continue);
  for (int which = 0; which < 4; ++which) close(request[which]);

  const char* end = texts + size;
  (void)snprintf(park.text, PATH_MAX, "%s", texts);
  const char* values[max_placeholders];
  texts += strlen(texts) + 1;
  for (int number = 0; number < max_placeholders; ++number) {
    values[number] = texts;
    if (*texts != '\0') texts += strlen(texts) + 1;
  }
  environ = entries;
  for (++texts; texts < end; texts += strlen(texts) + 1) *entries++ = texts;
  park.phase = phase_forked;
  restart_record();
  replace_placeholders(values, park.is_mapped ? fill_mapping() : NULL);
  // The compiler opens its input again, to quote it in messages.
  if (strstr(park.input, PLACEHOLDER_MARK) != NULL) _exit(cannot_continue);
  make_early_files();
}

// Nothing in this frame is a name of the compiler's, so it and those below are not searched.
__attribute__((noinline)) static void park_here(void) {
  static struct Server server;
  sigset_t handled;
  sigset_t original;
  sigemptyset(&handled);
  sigaddset(&handled, SIGCHLD);
  sigaddset(&handled, SIGTERM);
  sigprocmask(SIG_BLOCK, &handled, &original);
  note_libraries();
  if (!can_fork() ||
      !find_placeholders(__builtin_frame_address(0),
                         park.is_mapped ? park.mapping + park.mapping_size : NULL) ||
      syscall(SYS_chdir, "/") != 0)
    _exit(cannot_continue);
  server.sources[0] = (struct pollfd){park_listener, POLLIN, 0};
  server.sources[1] = (struct pollfd){signalfd(-1, &handled, SFD_NONBLOCK), POLLIN, 0};
  server.count = 2;
  serve(&server);
  for (int index = 0; index < server.count; ++index) close(server.sources[index].fd);
  become_stage(server.request);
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

// The shared text ends at the end of a page, and the first touch of what follows is a fault. The NUL after
// the file starts a page, which can be read, because newer releases of clang check it at once.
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
