#pragma once

#include "exec/guardian.h"
#include "graph/workspace.h"
#include "system/leftovers.h"

namespace bridle {

/// A workspace whose files go even if bridle is killed. It makes nothing before it is opened, so a call that
/// only waits for its turn is one process with no file.
class GuardedWorkspace {
 public:
  /// `graph` must outlive it. `object_folder` is removed after a kill too.
  GuardedWorkspace(const Graph& graph, std::string object_folder, std::optional<std::string> node_folder);

  /// Before anything is written or started. Only the first call after `reset` does anything.
  Error open();
  /// A new attempt needs the graph's scratch files afresh.
  void reset() { is_open_ = false; }

  const Workspace& workspace() const { return workspace_; }
  bool has_guardian() const { return guardian_.has_value(); }
  /// See `Guardian::group_of`. Null without a guardian.
  std::atomic<pid_t>* group_of(size_t step) const;
  /// The step's process group has ended, and its id may come to name another.
  void forget_group(size_t step) const;

 private:
  size_t steps_;
  std::string object_folder_;
  std::optional<std::string> node_folder_;
  /// It goes last, after the files that it names.
  std::optional<LeftoverList> leftovers_;
  Workspace workspace_;
  std::optional<Guardian> guardian_;
  bool is_open_ = false;
};

}  // namespace bridle
