#pragma once

#include "system/basics.h"

namespace bridle {

/// The control groups that bind this process.
class Cgroups {
 public:
  /// `root` stands before every path in /proc and /sys, so that a tree of files can stand for them.
  explicit Cgroups(std::string root);

  struct Hierarchy {
    /// From this process's own group up to the top of what is mounted, which in a container is the
    /// container's group.
    Words folders;
    bool is_v2 = false;
  };
  Hierarchy hierarchy_of(StringRef controller) const;

 private:
  std::string root_;
  std::string memberships_;
  std::string mounts_;
};

/// The number that `text` starts with; zero for anything else, such as "max" or "-1".
std::int64_t leading_number(StringRef text);
std::int64_t number_in_file(const std::string& path);

}  // namespace bridle
