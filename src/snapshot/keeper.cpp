#include "snapshot/keeper.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include "admit/lease.h"
#include "preload/protocol.h"
#include "system/child.h"
#include "system/files.h"
#include "system/packing.h"

namespace bridle {
namespace {

using namespace std::chrono_literals;

// A build's pipes and its jobserver must not stay open.
void close_inherited_descriptors() {
  for (const std::string& path : find_paths("/proc/self/fd/*")) {
    if (const auto descriptor = static_cast<int>(number_in(name_of(path))); descriptor > park_listener)
      ::close(descriptor);
  }
}

Expected<std::unique_ptr<SpawnedChild>> start_compiler(const std::string& folder, ArrayRef<std::string> words,
                                                       const Environment& environment,
                                                       const Signals& signals) {
  EnvironmentChanges changes;
  for (; !words.empty() && words.front() != "--"; words = words.drop_front()) {
    const auto [name, value] = StringRef(words.front()).split('=');
    changes[name.str()] = value.str();
  }
  if (words.size() < 2) return fail("a snapshot needs a command");
  const auto create = [&](const char* name) {
    return Descriptor(::open((folder + "/" + name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  };
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Descriptor output = create(snapshot_output);
  const Descriptor errors = create(snapshot_errors);
  const Descriptor listener(park_listener);
  return SpawnedChild::start(words.drop_front().vec(), environment.with(changes),
                             {.input = nothing.get(),
                              .output = output.get(),
                              .errors = errors.get(),
                              .dies_with_parent = true,
                              .signal_mask = &signals.original_mask()},
                             Streams::as_given);
}

}  // namespace

void remove_snapshot(const std::string& folder) {
  remove_tree(folder);
  ::rmdir(folder_of(folder).c_str());
}

Expected<int> keep_snapshot(ArrayRef<std::string> words, const Environment& environment) {
  if (words.size() < 4) return fail("a snapshot needs a folder and a name");
  close_inherited_descriptors();
  ::prctl(PR_SET_NAME, "bridle-snapshot");
  Signals signals;
  const auto compiler = TRY(start_compiler(words[1], words.drop_front(4), environment, signals));
  std::ignore = ::chdir("/");

  // If the compiler ends, so does the compile that waits for it, or it says no more.
  char byte = 0;
  const bool is_parked = ::read(STDIN_FILENO, &byte, 1) == 1;
  const Settings settings;
  Queue queue(settings, environment, words[0]);
  const pid_t id = compiler->process()->number();
  Lease lease(queue, {.name = words[3], .stage = words[2]});
  for (std::uint64_t ticks = 0; is_parked && !compiler->update() && signals.ending() == 0; signals.take()) {
    const TreeSample tree = sample_tree(id);
    lease.report_parked(memory_of(id), std::exchange(ticks, tree.cpu_ticks) != tree.cpu_ticks);
    wait_for_news(compiler.get(), &signals, 1s);
  }
  // No compile finds it from now on, and those that it is serving may finish.
  remove_snapshot(words[1]);
  compiler->send(is_parked ? SIGTERM : SIGKILL);
  while (!compiler->wait_for_end(1h)) {
  }
  return 0;
}

}  // namespace bridle
