#pragma once

#include "remote/wire.h"

namespace bridle {

/// What came of one start of a launcher.
struct Session {
  /// Nothing where the plan did not run to its end.
  std::optional<Outcome> outcome;
  /// Empty where it never started.
  std::string node;
  /// A path that the node sees differently, or not at all.
  std::string unseen;
  /// What the launcher itself wrote.
  std::string messages;
  int launcher_status = 0;
  Bytes peak = 0;
};

/// Runs `launcher` with a worker behind it, until the answer has come, the launcher has ended or a signal
/// asks bridle to end. A worker must start within `queue_seconds`, and keep talking. Leaves nothing running
/// or queued.
Expected<Session> run_session(Words launcher, const Order& order, const Environment& environment,
                              int queue_seconds, Signals& signals,
                              llvm::function_ref<void(const std::string& node, const TreeSample&)> observer);

}  // namespace bridle
