#include "admit/jobserver.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "system/console.h"

namespace bridle {
namespace {

// make closes the pipe for a command that it does not take for another make, and the number may then be
// anything.
Descriptor open_pipe(StringRef address) {
  std::string path = address.str();
  if (address.consume_front("fifo:")) {
    path = address;
  } else {
    int number = -1;
    if (address.split(',').first.getAsInteger(10, number) || ::fcntl(number, F_GETFD) != 0) return {};
    // Opened afresh, so that not blocking does not affect make.
    path = format("/proc/self/fd/{0}", number);
  }
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) return {};
  return Descriptor(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
}

}  // namespace

Jobserver::Jobserver(const Environment& environment) {
  const std::string flags = environment.get("MAKEFLAGS");
  for (StringRef flag : llvm::split(StringRef(flags).split(" -- ").first, ' ')) {
    if (flag.consume_front("--jobserver-auth=") || flag.consume_front("--jobserver-fds="))
      pipe_ = open_pipe(flag);
    if (int jobs = 0; flag.consume_front("-j") && !flag.getAsInteger(10, jobs)) most_jobs_ = jobs;
  }
}

bool Jobserver::take() {
  char token = 0;
  if (!pipe_) return true;
  if (::read(pipe_.get(), &token, 1) != 1) return false;
  tokens_ += token;
  return true;
}

void Jobserver::hold_at_most(size_t count) {
  if (tokens_.size() <= count) return;
  write_all(pipe_.get(), StringRef(tokens_).drop_front(count));
  tokens_.resize(count);
}

}  // namespace bridle
