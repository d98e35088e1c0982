#include "exec/guardian.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <array>

#include "graph/graph.h"

namespace bridle {

/// The guardian runs in bridle's memory, as a fork would add a tenth to the cost of each call.
struct Guardian::SharedMemory {
  Words command;
  std::vector<char*> arguments;
  std::vector<std::atomic<pid_t>> groups;
  std::atomic<bool> is_dismissed = false;
  std::array<int, 2> pipe{};
  alignas(16) std::array<char, 64 * kibibyte> stack;
};

Guardian::Guardian(const Words& leftovers, size_t steps)
    : shared_(std::make_unique_for_overwrite<SharedMemory>()) {
  shared_->command = helper_command({"tidy"});
  append(shared_->command, leftovers);
  shared_->arguments = pointers_to(shared_->command);
  shared_->groups = std::vector<std::atomic<pid_t>>(steps);
  if (::pipe2(shared_->pipe.data(), O_CLOEXEC) != 0) return;
  const Descriptor listener(shared_->pipe[0]);
  lifeline_ = Descriptor(shared_->pipe[1]);
  // In a group of its own, it outlives a SIGKILL to the build's group.
  if (auto process = if_possible(StartedProcess::clone(keep_watch, shared_.get(), shared_->stack)))
    process_.emplace(std::move(*process));
}

// Only system calls here: the heap is bridle's, and a kill can leave it in any state.
int Guardian::keep_watch(void* shared_memory) {
  const SharedMemory& shared = *static_cast<const SharedMemory*>(shared_memory);
  // Under a name of its own, it outlives `killall -9 bridle`.
  ::prctl(PR_SET_NAME, "guardian");
  if (::close(shared.pipe[1]) != 0) return 1;
  // Nothing is ever written. Only the end of the pipe proves that bridle has gone.
  char byte = 0;
  if (::read(shared.pipe[0], &byte, 1) != 0 || shared.is_dismissed) return 1;
  for (const pid_t group : shared.groups) {
    if (const std::optional<ProcessId> leader = ProcessId::of(group)) leader->send_to_group(SIGKILL);
  }
  return ::execv(shared.command.front().c_str(), shared.arguments.data());
}

std::atomic<pid_t>& Guardian::group_of(size_t step) const { return shared_->groups[step]; }

Guardian::~Guardian() {
  shared_->is_dismissed = true;
  // A guardian that still runs needs its stack.
  if (process_ && !process_->end()) std::ignore = shared_.release();
}

}  // namespace bridle
