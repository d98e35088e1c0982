#pragma once

#include "driver/driver.h"
#include "exec/outcome.h"
#include "graph/workspace.h"

namespace bridle {

/// A graph whose attempt has failed.
struct FailedGraph {
  const Command& command;
  const Driver& driver;
  const Graph& graph;
  ArrayRef<std::optional<StepResult>> results;
  const Workspace& workspace;
  /// The compiler has ended by itself, as after an error in the code, and not by a signal.
  bool has_ended_itself = false;
};

/// Leaves the files that the compiler itself would have left, and no others.
void leave_outputs_as_compiler_would(const FailedGraph& failed);

}  // namespace bridle
