#include "system/foreground.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "system/console.h"
#include "system/descriptor.h"
#include "system/process.h"
#include "system/readiness.h"

namespace bridle {
namespace {

/// Returns only where it cannot, with the status that a shell would give.
int become_command(const Words& command, const Environment& environment, const sigset_t& mask) {
  // SIGKILL is the one ending that cannot be passed on.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
  ::execvpe(command.front().c_str(), pointers_to(command).data(), pointers_to(environment.entries()).data());
  const int problem = errno;
  say(format("cannot run {0}: {1}", command.front(), std::strerror(problem)));
  return problem == ENOENT ? 127 : 126;
}

void deliver_to_self(int number) {
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, number);
  ::raise(number);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  ::sigprocmask(SIG_BLOCK, &only, nullptr);
}

/// Tells a signal to the whole group, which the command has already, from one to bridle alone. It is a
/// further member of the group, which holds its signals back and is asked whether it has that one too.
class GroupWitness {
 public:
  GroupWitness() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    line_ = Descriptor(ends[0]);
    const Descriptor other_end(ends[1]);
    auto process = StartedProcess::fork("witness", false, [&] { return answer_questions(other_end.get()); });
    if (process) {
      process_.emplace(std::move(*process));
    } else {
      drop_error(process.takeError());
    }
  }

  bool has_had(int number) const {
    int answer = 0;
    while (::recv(line_.get(), &answer, sizeof answer, MSG_DONTWAIT) > 0) continue;
    if (::send(line_.get(), &number, sizeof number, MSG_NOSIGNAL) < 0) return false;
    wait_until_readable(line_.get(), std::chrono::milliseconds(500));
    return ::recv(line_.get(), &answer, sizeof answer, MSG_DONTWAIT) > 0 && answer == number;
  }

 private:
  int answer_questions(int line) {
    // `pkill bridle` must not reach it.
    ::prctl(PR_SET_NAME, "witness");
    line_.close();
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::close(stream);
    for (int number = 0; ::recv(line, &number, sizeof number, 0) > 0;) {
      sigset_t only;
      ::sigemptyset(&only);
      ::sigaddset(&only, number);
      // The kernel serves a group's members one after the other.
      const timespec patience{0, 5'000'000};
      number = ::sigtimedwait(&only, nullptr, &patience);
      ::send(line, &number, sizeof number, MSG_NOSIGNAL);
    }
    return 0;
  }

  Descriptor line_;
  std::optional<StartedProcess> process_;
};

}  // namespace

Expected<int> run_in_foreground(const Words& command, const Environment& environment) {
  sigset_t handled;
  sigset_t original;
  ::sigemptyset(&handled);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE, SIGTSTP,
                           SIGCONT, SIGWINCH, SIGCHLD}) {
    ::sigaddset(&handled, number);
  }
  ::sigprocmask(SIG_BLOCK, &handled, &original);
  const GroupWitness witness;
  StartedProcess child = TRY(StartedProcess::fork(
      command.front(), true, [&] { return become_command(command, environment, original); }));
  for (;;) {
    if (const std::optional<ProcessEnd> end = child.check_for_end()) return end->wait_status;
    const int signal = ::sigwaitinfo(&handled, nullptr);
    if (signal < 0 || signal == SIGCHLD) continue;
    const bool has_left_group = ::getpgid(child.id().number()) != ::getpgrp();
    if (!witness.has_had(signal) || has_left_group) child.send(signal);
    if (signal == SIGTSTP) deliver_to_self(SIGTSTP);
  }
}

int end_like(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(wait_status), SIG_DFL);
    deliver_to_self(WTERMSIG(wait_status));
  }
  return shell_status(wait_status);
}

}  // namespace bridle
