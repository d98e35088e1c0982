#include "admit/simple_throttle.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "system/child.h"
#include "system/console.h"
#include "system/readiness.h"

namespace bridle {
namespace {

/// Nothing where another process has that name. An empty descriptor where this one can have no socket.
std::optional<Descriptor> take_name(const std::string& name) {
  Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  // A NUL in front makes the name abstract.
  llvm::copy(format("bridle-{0}-{1}", ::getuid(), name), address.sun_path + 1);
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return socket;
  if (errno == EADDRINUSE) return std::nullopt;
  return Descriptor();
}

int hold_until_the_end_of(const ProcessFacts& build, const Descriptor& name) {
  close_all_descriptors_but({name.get()});
  std::ignore = ::chdir("/");
  const Descriptor news = descriptor_of_process(build.id);
  while (is_still_alive(build)) wait_until_readable(news.get(), std::chrono::milliseconds(500));
  return 0;
}

}  // namespace

bool MemoryShares::try_to_take(Bytes predicted, const Machine& machine, std::uint64_t queue) {
  const Bytes memory = machine.limit().bytes;
  const Bytes share = std::max<Bytes>(memory / machine.cores(), 1);
  // A job that the free memory cannot hold runs alone.
  const Bytes needed = predicted > machine.room().free ? machine.cores() : (predicted / share) + 1;
  const auto count = static_cast<size_t>(std::min<Bytes>(needed, machine.cores()));
  for (int index = 0; index < machine.cores() && held_.size() < count; ++index) {
    if (std::optional<Descriptor> name = take_name(format("share-{0}-{1}", queue, index)))
      held_.push_back(std::move(*name));
  }
  if (held_.size() < count) held_.clear();
  return !held_.empty();
}

void say_once_that_ledger_is_missing(const ProcessFacts& build, const Words& folders_tried) {
  const std::optional<Descriptor> name = take_name(format("said-{0}-{1}", build.id, build.started));
  if (!name) return;
  say(format(
      "no folder can hold the ledger of running compiles ({0}), so they are bounded only by a guess of their "
      "memory; name a folder of your own in BRIDLE_STATE_DIR",
      llvm::join(folders_tried, ", ")));
  if (build.id == ::getpid()) return;
  // With no file to remember that in, a process does.
  if (auto holder = if_possible(
          StartedProcess::fork("bridle", false, [&] { return hold_until_the_end_of(build, *name); })))
    holder->release();
}

}  // namespace bridle
