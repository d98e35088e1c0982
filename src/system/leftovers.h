#pragma once

#include "system/basics.h"
#include "system/descriptor.h"

namespace bridle {

/// Lists temporary files in the node's folder for as long as their owner lives. If SIGKILL takes all of a
/// build's processes at once, as at the end of a batch job, a later build finds the list and removes them.
class LeftoverList {
 public:
  /// Each path is absolute, and its name starts with "bridle-" or ".bridle-". Trouble only loses the list.
  LeftoverList(const std::string& node_folder, const Words& paths);
  LeftoverList(const LeftoverList&) = delete;
  LeftoverList& operator=(const LeftoverList&) = delete;
  ~LeftoverList();

 private:
  std::string path_;
  /// Its lock shows that the owner lives.
  Descriptor file_;
};

/// Removes what the lists of dead processes name.
void remove_leftovers(const std::string& node_folder);

}  // namespace bridle
