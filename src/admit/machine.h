#pragma once

#include "admit/policy.h"
#include "settings/settings.h"
#include "system/cgroups.h"
#include "system/process_limits.h"

namespace bridle {

/// A bound on memory, and who set it.
struct Limit {
  Bytes bytes = 0;
  std::string source;
};

/// Reads what the kernel, cgroups, Slurm and the settings allow this process.
class Machine {
 public:
  /// `root` stands before every path in /proc and /sys, so that a tree of files can stand for them.
  Machine(const Settings& settings, const Environment& environment, std::string root = "");

  /// Reads the present use afresh.
  Room room() const;
  /// The tightest bound on all jobs together.
  const Limit& limit() const { return limit_; }
  int cores() const { return cores_; }

  /// Tells apart the sets of cores that processes may run on.
  static std::uint32_t core_set();

 private:
  struct Group {
    std::string folder;
    bool is_v2 = false;
    Bytes limit = 0;
  };
  void read_memory_groups(const Cgroups::Hierarchy& hierarchy);
  void read_cpu_groups(const Cgroups::Hierarchy& hierarchy);
  void tighten(Bytes bytes, const std::string& source);

  std::string root_;
  std::vector<Group> groups_;
  ProcessLimits process_limits_;
  Limit limit_;
  Bytes low_water_ = 0;
  Bytes budget_ = 0;
  int cores_ = 1;
  bool kill_is_fatal_ = false;
};

}  // namespace bridle
