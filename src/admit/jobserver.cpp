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
    if (address.split(',').first.getAsInteger(10, number) || ::fcntl(number, F_GETFD) != 0)
      return Descriptor();
    // Opened afresh, so that not blocking does not affect make.
    path = format("/proc/self/fd/{0}", number);
  }
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) return Descriptor();
  return Descriptor(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
}

}  // namespace

JobSlots::JobSlots(int wanted, const Environment& environment) : count_(wanted) {
  const std::string flags = environment.get("MAKEFLAGS");
  StringRef address;
  for (StringRef flag : llvm::split(StringRef(flags).split(" -- ").first, ' ')) {
    if (flag == "-j1") count_ = 0;
    if (flag.consume_front("--jobserver-auth=") || flag.consume_front("--jobserver-fds=")) address = flag;
  }
  if (address.empty() || count_ <= 0) return;
  pipe_ = open_pipe(address);
  tokens_.resize(count_);
  count_ = static_cast<int>(std::max<ssize_t>(::read(pipe_.get(), tokens_.data(), tokens_.size()), 0));
  tokens_.resize(count_);
}

JobSlots::~JobSlots() { write_all(pipe_.get(), tokens_); }

}  // namespace bridle
