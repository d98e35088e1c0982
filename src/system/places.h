#pragma once

#include "system/environment.h"

namespace bridle {

/// Where bridle writes for itself. A folder need not exist yet, nor be writable.
struct StateFolders {
  /// What concerns this node alone and may vanish: the ledger of leases.
  std::string node;
  /// What can be found out again: answers to probes.
  std::string cache;
  /// What was learnt: memory history, the journal, cures, logs and reproducers.
  std::string lasting;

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
