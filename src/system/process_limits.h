#pragma once

#include <chrono>

#include "system/cgroups.h"

namespace bridle {

/// The limits on the number of processes and threads: `ulimit -u`, and `pids.max` of each cgroup.
class ProcessLimits {
 public:
  static constexpr int unlimited = 1 << 30;

  /// With the folders of this process's groups for the controller "pids".
  explicit ProcessLimits(const Words& group_folders = {});

  /// How many more could start now. Above `enough`, the answer may be too low.
  int room(int enough) const;
  /// "ulimit -u is 512"; empty where no limit is known.
  std::string describe() const;

 private:
  struct GroupLimit {
    std::string folder;
    std::int64_t most = 0;
  };

  std::int64_t tasks_of_user() const;

  std::int64_t user_limit_ = unlimited;
  std::vector<GroupLimit> groups_;
  /// Counting asks each process on the node, so one count serves for a moment.
  mutable std::int64_t counted_tasks_ = 0;
  mutable std::chrono::steady_clock::time_point count_expires_;
};

}  // namespace bridle
