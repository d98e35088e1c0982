#pragma once

#include <memory>

#include "system/descriptor.h"
#include "system/process.h"

namespace bridle {

/// A process that does nothing unless bridle is killed outright. Then it ends the compilers' groups and
/// becomes a bridle that tidies up. Where there is no room for it, a compile goes on without one.
class Guardian {
 public:
  /// `leftovers` is what `Workspace::remove_listed` is to get. The graph has `steps` steps.
  Guardian(const Words& leftovers, size_t steps);
  Guardian(const Guardian&) = delete;
  Guardian& operator=(const Guardian&) = delete;
  ~Guardian();

  /// Holds the id of that step's process group while it runs, and else zero.
  std::atomic<pid_t>& group_of(size_t step) const;

 private:
  struct SharedMemory;
  static int keep_watch(void* shared_memory);

  std::unique_ptr<SharedMemory> shared_;
  /// The guardian wakes when this closes.
  Descriptor lifeline_;
  std::optional<StartedProcess> process_;
};

}  // namespace bridle
