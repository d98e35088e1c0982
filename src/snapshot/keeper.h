#pragma once

#include "system/environment.h"
#include "system/process_facts.h"

namespace bridle {

// A snapshot is a folder with a socket, a parked compiler, and a small bridle beside it: its keeper. The
// folder's name is never used again, so that nobody takes the files of a later snapshot for those of an
// earlier one.

/// Holds the process id of the compiler.
inline constexpr const char* snapshot_process = "process";
inline constexpr const char* snapshot_socket = "socket";
inline constexpr const char* snapshot_record = "record";
/// The variables that the compiler was started with.
inline constexpr const char* snapshot_environment = "environment";
/// What the compiler printed before it was parked.
inline constexpr const char* snapshot_output = "output";
inline constexpr const char* snapshot_errors = "errors";

/// As the ledger has it.
std::uint32_t snapshot_id(StringRef folder);

/// Keeps the snapshot for as long as `build` runs. `tally` is that of its `bridle run`, or empty.
Error join_snapshot(const std::string& folder, const ProcessFacts& build, const std::string& tally);

/// What a keeper is to do.
struct KeeperOrders {
  std::string node_folder;
  std::string folder;
  /// For `bridle status`.
  std::string stage;
  std::string name;
  /// It ends with the last of the builds that have joined it, and not only when it is idle.
  bool ends_with_builds = false;
  /// The compiler, and the variables that it gets beyond the keeper's own.
  Words command;
  Words variables;

  Words as_words() const;
  static Expected<KeeperOrders> from_words(ArrayRef<std::string> words);
};

/// The helper "keep". It starts the compiler, holds its place in the ledger, and removes the folder at the
/// end. A byte on standard input says that the compiler is parked; without one, the compile that wanted the
/// snapshot has gone, and so does the snapshot.
Expected<int> keep_snapshot(ArrayRef<std::string> words, const Environment& environment);

/// For `bridle run`, whose command has ended: returns when the snapshots that end with it have gone.
void wait_for_keepers(const std::string& tally);

}  // namespace bridle
