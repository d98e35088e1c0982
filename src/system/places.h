#pragma once

#include "system/environment.h"

namespace bridle {

/// In the node's folder, with this much space set aside, so that it works on after the disk has filled up.
inline constexpr const char* ledger_name = "ledger-v4";
inline constexpr Bytes reserved_for_ledger = 20 * kibibyte;

/// Where bridle writes for itself. A folder need not exist yet, nor be writable.
struct StateFolders {
  /// For `node`, best first. The first may be the user's choice.
  Words node_candidates;
  bool has_chosen_node = false;
  /// What can be found out again: answers to probes.
  std::string cache;
  /// What was learnt: memory history, the journal, cures, logs and reproducers.
  std::string lasting;

  /// For what concerns this node alone and may vanish. It is this user's own, and has room for the ledger.
  /// Nothing where no candidate has.
  std::optional<std::string> node() const;
  /// Holds the headers that stand for nvcc where a file skips it.
  std::string preludes() const { return cache + "/preludes"; }
};

StateFolders state_folders(const std::string& configured, const Environment& environment);

/// Makes `path` if need be, and tells whether it is a real folder that this user alone can write.
bool claim_folder(const std::string& path);

/// The writable folders for temporary files, best first, and at most `count` of them.
Words temporary_folders(const Environment& environment, size_t count);

/// A path in `folder` that nothing has used. It is not created.
std::string fresh_scratch_path(const std::string& folder);

std::string host_name();

}  // namespace bridle
