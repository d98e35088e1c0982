#include "system/signals.h"

#include <sys/signalfd.h>

#include "system/readiness.h"

namespace bridle {

Signals::Signals() {
  ::sigemptyset(&handled_);
  // SIGPIPE and SIGXFSZ are here so that a failed write is only an error.
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCHLD, SIGPIPE, SIGXFSZ, nudge}) {
    struct sigaction current{};
    ::sigaction(number, nullptr, &current);
    if (current.sa_handler != SIG_IGN) ::sigaddset(&handled_, number);
  }
  ::sigprocmask(SIG_BLOCK, &handled_, &original_);
  descriptor_ = Descriptor(::signalfd(-1, &handled_, SFD_CLOEXEC | SFD_NONBLOCK));
}

Signals::~Signals() {
  take();
  ::sigprocmask(SIG_SETMASK, &original_, nullptr);
  if (ending_ != 0) ::raise(ending_);
}

Signals::Arrived Signals::take(Milliseconds patience) {
  if (patience > Milliseconds{}) wait_until_readable(descriptor_.get(), patience);
  Arrived arrived;
  // The descriptor only serves for waiting, so that a call which has none still gets its signals.
  const timespec no_time{};
  for (;;) {
    const int number = ::sigtimedwait(&handled_, nullptr, &no_time);
    if (number < 0) break;
    arrived.nudge |= number == nudge;
    arrived.suspend |= number == SIGTSTP;
    if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) ending_ = number;
  }
  return arrived;
}

bool Signals::pause(Milliseconds time) {
  for (const auto end = Clock::now() + time; ending_ == 0 && Clock::now() < end;) {
    if (take(std::chrono::ceil<Milliseconds>(end - Clock::now())).suspend) suspend_self();
  }
  return ending_ == 0;
}

bool Signals::is_end_pending() {
  sigset_t pending;
  ::sigpending(&pending);
  return ::sigismember(&pending, SIGINT) + ::sigismember(&pending, SIGTERM) +
             ::sigismember(&pending, SIGHUP) >
         0;
}

void Signals::suspend_self() {
  sigset_t stop;
  ::sigemptyset(&stop);
  ::sigaddset(&stop, SIGTSTP);
  ::raise(SIGTSTP);
  ::sigprocmask(SIG_UNBLOCK, &stop, nullptr);
  ::sigprocmask(SIG_BLOCK, &stop, nullptr);
}

}  // namespace bridle
